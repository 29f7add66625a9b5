#include "event_loop.h"

void EventLoop::invokeAsync(react::CallFunc &&task) noexcept {
  std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  queued_.notify_one();
}

void EventLoop::invokeSync(react::CallFunc &&) {
  throw std::logic_error("as in React Native, native code cannot call JavaScript synchronously");
}

int EventLoop::hold(jsi::Function callback) {
  callbacks_.emplace(++lastId_, std::move(callback));
  return lastId_;
}

std::optional<jsi::Function> EventLoop::take(int id) {
  auto entry = callbacks_.extract(id);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

void EventLoop::schedule(int id, std::chrono::milliseconds delay) {
  timers_.emplace(Clock::now() + delay, id);
}

void EventLoop::run(jsi::Runtime &runtime) {
  for (;;) {
    std::deque<react::CallFunc> ready;
    {
      std::unique_lock lock(mutex_);
      if (tasks_.empty() && callbacks_.empty()) return;
      auto hasTask = [&] { return !tasks_.empty(); };
      if (timers_.empty()) queued_.wait(lock, hasTask);
      else queued_.wait_until(lock, timers_.begin()->first, hasTask);
      ready.swap(tasks_);
    }
    // JavaScriptCore runs promise jobs by itself, each time that a call into it returns.
    for (auto &task : ready) task(runtime);
    if (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
      if (auto callback = take(timers_.extract(timers_.begin()).mapped())) callback->call(runtime);
    }
  }
}
