#pragma once

#include <ReactCommon/CallInvoker.h>
#include <jsi/jsi.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

namespace jsi = facebook::jsi;
namespace react = facebook::react;

/// The JavaScript thread's queue. Only `invokeAsync` may be called from another thread.
class EventLoop : public react::CallInvoker {
public:
  using Clock = std::chrono::steady_clock;

  void invokeAsync(react::CallFunc &&task) noexcept override;
  void invokeSync(react::CallFunc &&task) override;

  /// Holds a callback, and so keeps the loop running, until it is taken by the id returned.
  int hold(jsi::Function callback);
  std::optional<jsi::Function> take(int id);
  /// Takes and calls a held callback after `delay`, unless it has been taken by then.
  void schedule(int id, std::chrono::milliseconds delay);

  /// Runs until no task is queued and no callback is held.
  void run(jsi::Runtime &runtime);

private:
  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<react::CallFunc> tasks_;

  int lastId_ = 0;
  std::map<int, jsi::Function> callbacks_;
  std::multimap<Clock::time_point, int> timers_;
};
