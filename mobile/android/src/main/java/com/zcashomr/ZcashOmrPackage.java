package com.zcashomr;

import com.facebook.react.BaseReactPackage;
import com.facebook.react.bridge.NativeModule;
import com.facebook.react.bridge.ReactApplicationContext;
import com.facebook.react.module.model.ReactModuleInfo;
import com.facebook.react.module.model.ReactModuleInfoProvider;
import java.util.Collections;

/** What autolinking adds to the app's list of packages. */
public final class ZcashOmrPackage extends BaseReactPackage {
  @Override
  public NativeModule getModule(String name, ReactApplicationContext context) {
    return NativeZcashOmrSpec.NAME.equals(name) ? new ZcashOmrModule(context) : null;
  }

  @Override
  public ReactModuleInfoProvider getReactModuleInfoProvider() {
    ReactModuleInfo info =
        new ReactModuleInfo(
            NativeZcashOmrSpec.NAME,
            ZcashOmrModule.class.getName(),
            /* canOverrideExistingModule= */ false,
            /* needsEagerInit= */ false,
            /* isCxxModule= */ false,
            /* isTurboModule= */ true);
    return () -> Collections.singletonMap(NativeZcashOmrSpec.NAME, info);
  }
}
