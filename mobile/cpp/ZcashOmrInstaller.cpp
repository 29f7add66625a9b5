#include "ZcashOmrInstaller.h"

#include "zcash_omr.hpp"

void zcash_omr::install(facebook::jsi::Runtime &runtime,
                        const std::shared_ptr<facebook::react::CallInvoker> &invoker) {
  NativeZcashOmr::registerModule(runtime, invoker);
}
