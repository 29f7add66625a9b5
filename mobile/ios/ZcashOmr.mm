#import <ReactCommon/RCTTurboModuleWithJSIBindings.h>
#import <ZcashOmrSpec/ZcashOmrSpec.h>

#import "ZcashOmrInstaller.h"

@interface ZcashOmr : NSObject <NativeZcashOmrSpec, RCTTurboModuleWithJSIBindings>
@end

@implementation ZcashOmr

+ (NSString *)moduleName {
  return @"ZcashOmr";
}

- (std::shared_ptr<facebook::react::TurboModule>)getTurboModule:
    (const facebook::react::ObjCTurboModule::InitParams &)params {
  return std::make_shared<facebook::react::NativeZcashOmrSpecJSI>(params);
}

- (void)installJSIBindingsWithRuntime:(facebook::jsi::Runtime &)runtime
                          callInvoker:(const std::shared_ptr<facebook::react::CallInvoker> &)invoker {
  zcash_omr::install(runtime, invoker);
}

@end
