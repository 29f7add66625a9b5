#pragma once

#include <ReactCommon/CallInvoker.h>
#include <jsi/jsi.h>

#include <memory>

namespace zcash_omr {

/// Puts the core's functions where the generated TypeScript looks for them. Call it on the
/// JavaScript thread; `invoker` brings the results of other threads back there.
void install(facebook::jsi::Runtime &runtime,
             const std::shared_ptr<facebook::react::CallInvoker> &invoker);

} // namespace zcash_omr
