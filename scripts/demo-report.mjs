// The parts of demo.sh that read JSON. Each command exits non-zero if its check fails.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
const seconds = (time) => `${time.toFixed(2)} s`;

function fail(cause) {
  console.error(`error: ${cause}`);
  process.exit(1);
}

const commands = {
  /** Whether the detector has reached a height. */
  async indexed(url, height) {
    const status = await fetch(`${url}/v1/status`)
      .then((response) => response.json())
      .catch(() => ({}));
    process.exitCode = status.tip_height >= Number(height) ? 0 : 1;
  },

  /** Prints what a sync could spend when its preview ended, which must be the given zatoshis. */
  preview(syncFile, zatoshis) {
    const { preview } = read(syncFile);
    if (!preview) fail("the sync had no preview");
    if (preview.spendable !== Number(zatoshis)) fail(`the preview found ${preview.spendable}`);
    console.log(
      `After ${seconds(preview.elapsed_s)}, the ${preview.spendable / 1e8} ZEC that came with clues could be spent.`,
    );
  },

  /** Prints a sync's payments, which must be the given amounts and memos, in turn. */
  payments(syncFile, ...expected) {
    const sync = read(syncFile);
    for (const { height, amount, memo } of sync.payments) {
      console.log(`height ${height}  ${amount / 1e8} ZEC  ${JSON.stringify(memo)}`);
    }
    const found = sync.payments.flatMap(({ amount, memo }) => [String(amount), memo]);
    if (!isDeepStrictEqual(found, expected)) fail("these are not the payments that were sent");
  },

  /** Prints a sync's balance, which must be final, spendable and of the given zatoshis. */
  balance(syncFile, zatoshis) {
    const { total, spendable, is_final } = read(syncFile).balance;
    if (!is_final || total !== Number(zatoshis) || spendable !== total) {
      fail(`the balance is ${total}, of which ${spendable} is spendable; final: ${is_final}`);
    }
    console.log(`The shielded balance is ${total / 1e8} ZEC. It is final, and can be spent.`);
  },

  /** Prints what a default sync, its preview and a clue-only sync cost. */
  costs(syncFile, clueOnlyFile) {
    const [sync, clueOnly] = [syncFile, clueOnlyFile].map(read);
    const row = (name, cell) => [name, ...[sync.preview, sync, clueOnly].map(cell)];
    const table = [
      ["", "The preview", "The whole sync", "Clue-only"],
      row("Spendable", (run) => `${(run.balance ?? run).spendable / 1e8} ZEC`),
      row("Final balance", (run) => (run.balance?.is_final ? "yes" : "no")),
      row("Downloaded", (run) => megabytes(run.download_bytes)),
      row("Uploaded", (run) => megabytes(run.upload_bytes)),
      row("Wallet CPU time", (run) => seconds(run.cpu_s)),
    ];
    for (const [name, ...cells] of table) {
      console.log(name.padEnd(16) + cells.map((cell) => cell.padStart(18)).join(""));
    }
    console.log(`
An ordinary account saves the wait: it can spend what came with clues before its scan starts. It
saves no bytes or CPU time, since other wallets attach no clue, and so a right balance needs the scan.
A clue-only account saves those too, once the range outweighs a preview's fixed costs.`);
  },

  /** Prints how long a sync's preview took, beside the scan that followed it over the same blocks. */
  wait(syncFile) {
    const { preview, elapsed_s } = read(syncFile);
    console.log(`With clues   ${seconds(preview.elapsed_s)}`);
    console.log(`By scanning  ${seconds(elapsed_s - preview.elapsed_s)}`);
  },
};

const [command, ...parameters] = process.argv.slice(2);
await commands[command](...parameters);
