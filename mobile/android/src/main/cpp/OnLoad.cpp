#include <ReactCommon/BindingsInstallerHolder.h>
#include <fbjni/fbjni.h>

#include "ZcashOmrInstaller.h"

namespace {

using namespace facebook;

struct ZcashOmrModule : jni::JavaClass<ZcashOmrModule> {
  static constexpr auto kJavaDescriptor = "Lcom/zcashomr/ZcashOmrModule;";

  static jni::local_ref<react::BindingsInstallerHolder::javaobject>
  getBindingsInstaller(jni::alias_ref<ZcashOmrModule>) {
    return react::BindingsInstallerHolder::newObjectCxxArgs(
        react::BindingsInstallerHolder::BindingsInstallFunc(zcash_omr::install));
  }
};

} // namespace

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *) {
  return jni::initialize(vm, [] {
    ZcashOmrModule::javaClassLocal()->registerNatives(
        {makeNativeMethod("getBindingsInstaller", ZcashOmrModule::getBindingsInstaller)});
  });
}
