// Restores a regtest wallet with the npm package, and prints what it holds as JSON.
// Arguments: the byte that the seed repeats, the detector's URL, and the light-wallet server's.

import { deriveKeys, openWallet } from "../../../../sdk-wasm/dist/index.js";

const [byte, detector, lightwalletd] = process.argv.slice(2);
const hex = (bytes) => Buffer.from(bytes).toString("hex");

const keys = await deriveKeys(new Uint8Array(32).fill(Number(byte)), { network: "regtest" });
const wallet = await openWallet({ keys, birthday: 1, detector, lightwalletd });
await wallet.sync();
const { sapling, orchard, ironwood, spendable, isFinal } = wallet.balance;
const notes = (await wallet.spendableNotes()).map((note) => ({
  pool: note.pool,
  amount: note.amount,
  has_details: note.hasDetails,
  anchor: hex(note.anchor),
  path: hex(note.path),
}));
await wallet.close();

const report = { pools: { sapling, orchard, ironwood }, spendable, is_final: isFinal, notes };
console.log(
  JSON.stringify(report, (_, value) => (typeof value === "bigint" ? Number(value) : value)),
);
