// What the package imports from React Native. As there, the module's bindings are installed when
// it is first asked for, by the same C++ that Android and iOS call.

/** The names of the modules that the app was built with. */
export const linked = new Set(["ZcashOmr"]);
const modules = new Map();

export const TurboModuleRegistry = {
  get(name) {
    if (!linked.has(name)) return null;
    if (!modules.has(name)) {
      globalThis.host.installBindings();
      modules.set(name, {});
    }
    return modules.get(name);
  },
};
