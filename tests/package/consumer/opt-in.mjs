// Prints the codes with which each build's core refuses bad input.

import { createRequire } from "node:module";

const options = { network: "test", detector: "http://127.0.0.1" };
const codes = [];
for (const load of [(name) => import(name), createRequire(import.meta.url)]) {
  const { lookUpNames } = await load("zcash-omr/directory");
  const { openVault } = await load("zcash-omr/vault");
  codes.push(await lookUpNames(["n".repeat(300)], options).catch(({ code }) => code));
  codes.push(await openVault(new Uint8Array(3), options).catch(({ code }) => code));
}
console.log(JSON.stringify(codes));
