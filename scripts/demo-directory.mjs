// Prints the demo's directory. The seeds are public, so anyone can open these wallets.
import { deriveKeys } from "zcash-omr";

console.log("name,address");
for (const name of ["Corner Café", "Book Shop", "Tip Jar"]) {
  const seed = new TextEncoder().encode(name.padEnd(40, "."));
  console.log(`${name},${await (await deriveKeys(seed, { network: "regtest" })).defaultAddress()}`);
}
