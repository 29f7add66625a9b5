// The parts of demo.sh that read JSON. Each command exits non-zero if its check fails.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const count = (number) => Number(number).toLocaleString("en-US");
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

  /** Prints a sync's payments, which must be the given amounts and memos, in turn. */
  payments(syncFile, ...expected) {
    const sync = read(syncFile);
    for (const { height, amount, memo } of sync.payments) {
      console.log(`height ${height}  ${amount / 1e8} ZEC  ${JSON.stringify(memo)}`);
    }
    console.log(`Detected through height ${sync.detected_through}.`);
    const found = sync.payments.flatMap(({ amount, memo }) => [String(amount), memo]);
    if (!isDeepStrictEqual(found, expected)) fail("these are not the payments that were sent");
  },

  /** Prints what a sync cost, beside trial decryption. */
  costs(syncFile, trialFile, syntheticRows) {
    const [sync, trial] = [read(syncFile), read(trialFile)];
    console.log(
      `${count(trial.actions)} actions, of which ${count(syntheticRows)} are synthetic.\n`,
    );
    const table = [
      ["", "Oblivious sync", "Trial decryption"],
      ["Payments found", sync.payments.length, trial.notes],
      ["Downloaded", megabytes(sync.download_bytes), megabytes(trial.download_bytes)],
      ["Uploaded", megabytes(sync.upload_bytes), "-"],
      ["Wallet CPU time", seconds(sync.cpu_s), seconds(trial.cpu_s)],
      ["Time with the detector's", seconds(sync.elapsed_s), "-"],
    ];
    for (const [name, ...cells] of table) {
      console.log(name.padEnd(24) + cells.map((cell) => String(cell).padStart(18)).join(""));
    }
    console.log(
      "\nTrial decryption is counted at 148 bytes an action. It yields no memos: for those, a" +
        "\nlight wallet asks for its transactions by id, which tells the server whose they are.",
    );
    if (trial.notes !== sync.payments.length) fail("the two methods found different payments");
  },
};

const [command, ...parameters] = process.argv.slice(2);
await commands[command](...parameters);
