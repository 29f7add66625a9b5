#include "thread_gate.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <memory>
#include <string_view>

namespace {

using Routine = void *(*)(void *);

std::atomic<thread_gate::Mode> mode;
/// Held threads are numbered from 1, and those up to `released` may run.
std::atomic<int> started, released;

struct Held {
  Routine routine;
  void *argument;
  int number;
};

void *runOnceReleased(void *pointer) {
  std::unique_ptr<Held> held(static_cast<Held *>(pointer));
  for (int last; (last = released) < held->number;) released.wait(last);
  return held->routine(held->argument);
}

bool isInRust(Routine routine) {
  Dl_info info;
  return dladdr(reinterpret_cast<void *>(routine), &info) &&
         std::string_view(info.dli_fname).ends_with("libzcash_omr_mobile.so");
}

} // namespace

void thread_gate::set(Mode next) { mode = next; }

int thread_gate::held() { return started - released; }

void thread_gate::release() {
  released = started.load();
  released.notify_all();
}

/// The dynamic linker gives the host's libraries this in place of libc's.
extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, Routine routine,
                              void *argument) noexcept {
  static auto create = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (mode == thread_gate::Mode::Open || !isInRust(routine)) {
    return create(thread, attributes, routine, argument);
  }
  if (mode == thread_gate::Mode::Refuse) return EAGAIN;
  return create(thread, attributes, runOnceReleased, new Held{routine, argument, ++started});
}
