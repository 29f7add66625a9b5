import { defineConfig } from "vite";

export default defineConfig({
  worker: { format: "es" },
  // The SDK's WebAssembly comes as scripts, each loaded when it is first needed.
  build: { chunkSizeWarningLimit: 8000 },
});
