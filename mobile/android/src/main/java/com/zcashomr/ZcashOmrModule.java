package com.zcashomr;

import com.facebook.proguard.annotations.DoNotStrip;
import com.facebook.react.bridge.ReactApplicationContext;
import com.facebook.react.turbomodule.core.interfaces.BindingsInstallerHolder;
import com.facebook.react.turbomodule.core.interfaces.TurboModuleWithJSIBindings;

/** Loads the core, whose bindings React Native installs when JavaScript first asks for the module. */
@DoNotStrip
public final class ZcashOmrModule extends NativeZcashOmrSpec implements TurboModuleWithJSIBindings {
  static {
    System.loadLibrary("zcashomr");
  }

  ZcashOmrModule(ReactApplicationContext context) {
    super(context);
  }

  @DoNotStrip
  @Override
  public native BindingsInstallerHolder getBindingsInstaller();
}
