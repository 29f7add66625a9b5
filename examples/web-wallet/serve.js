// Builds the page into a folder, and serves it on loopback: node serve.js FOLDER PORT
import console from "node:console";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";
import { build, preview } from "vite";

const [outDir, port] = process.argv.slice(2);
const config = {
  root: fileURLToPath(new URL(".", import.meta.url)),
  logLevel: "warn",
  build: { outDir, emptyOutDir: false },
  // If the port is taken, Vite tries the next.
  preview: { host: "127.0.0.1", port: Number(port) },
};

await build(config);
const server = await preview(config);
console.log(`listening on ${server.resolvedUrls.local[0]}`);
