import { TurboModuleRegistry, type TurboModule } from "react-native";

/** It has no methods: React Native installs the core's JSI bindings when it creates the module. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- the code generator needs an interface
export interface Spec extends TurboModule {}

export function loadTurboModule(): Spec | null | undefined {
  return TurboModuleRegistry.get<Spec>("ZcashOmr");
}
