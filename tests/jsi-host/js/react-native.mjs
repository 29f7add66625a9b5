// What the package imports from React Native. As there, the module's bindings are installed when
// it is first asked for, by the same C++ that Android and iOS call.

const modules = new Map();

export const TurboModuleRegistry = {
  get(name) {
    if (name !== "ZcashOmr") return null;
    if (!modules.has(name)) {
      globalThis.host.installBindings();
      modules.set(name, {});
    }
    return modules.get(name);
  },
};
