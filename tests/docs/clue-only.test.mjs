// Runs the payroll wallet of docs/guides/clue-only.md. The cases share one chain, in order, and make one proof.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { deriveKeys, openWallet, parsePayment, seedFromPhrase } from "zcash-omr";
import { fileStorage } from "zcash-omr/node";

import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";

/** A wallet scans up to this many new outputs, and previews more. */
const SHORT_SCAN = 32_768;
/** The payments that a page of the preview fetches. */
const BATCH = 64;
const NO_SCAN = /^Previewed 3\d{4} outputs, and scanned 0\.$/m;

test("clue-only users pay one another", async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const chain = demoChain(services);
  const folder = await projectOf(t, "docs/guides/clue-only.md");

  async function payroll(args, answer = "") {
    const running = promisify(execFile)(process.execPath, ["payroll.mjs", ...args], {
      cwd: folder,
      env: { DETECTOR: services.detectorUrl },
    });
    running.child.stdin.end(answer);
    return (await running).stdout;
  }

  async function newUser(name) {
    await payroll([name, "new"]);
    return (await payroll([name, "address"])).trim();
  }

  const [employer, worker] = [await newUser("employer"), await newUser("worker")];

  await t.test("a phrase is never replaced", async () => {
    await assert.rejects(payroll(["worker", "new"]), { code: 1, stdout: /EEXIST/ });
  });

  await t.test("a gap stays until the user agrees to recover it", async () => {
    const address = await newUser("busy");
    for (let count = 0; count <= BATCH; count++)
      await chain.rpc("demo_pay", { address, amount: 1 });
    await chain.catchUp();

    // Recovering a range long enough to be previewed would scan it all. So this previews a short one.
    const account = JSON.parse(await readFile(join(folder, "busy/account.json"), "utf8"));
    const options = { network: "regtest", account: 1, clueOnly: true };
    const wallet = await openWallet({
      keys: await deriveKeys(await seedFromPhrase(account.phrase), options),
      birthday: new Date(account.birthday),
      detector: services.detectorUrl,
      storage: fileStorage(join(folder, "busy/wallet.state")),
      downloadThreshold: 0,
    });
    await wallet.sync().finally(() => wallet.close());

    assert.match(await payroll(["busy", "recover"], "no\n"), /servers will see .* blocks 1 to 65/);
    assert.match(await payroll(["busy", "sync"]), /\(NOT final\).*\nBlocks 1 to 65 may hold more/);
    assert.match(await payroll(["busy", "recover"], "yes\n"), /Balance: 65 \(final\).*\n$/);
    assert.match(await payroll(["busy", "recover"]), /no gap/);
  });

  await t.test("a long range is not scanned, so only the payment with a clue shows", async () => {
    const [{ clueOnly, receivingAddress }] = (await parsePayment(employer)).payments;
    assert.ok(clueOnly);
    await chain.pay(employer, 100_000_000, { memo: "Float\u001b[2J\u009b\u202e" });
    await chain.pay(receivingAddress, 5);
    await chain.rpc("demo_mineSynthetic", SHORT_SCAN);
    await chain.catchUp();

    const output = await payroll(["employer", "pay", worker, "25000000"], "no\n");
    assert.match(output, NO_SCAN);
    assert.match(output, /received 100000000, memo "Float/);
    assert.match(output, /Balance: 100000000 \(final\)/);
    assert.doesNotMatch(output, /[^\n -~…]|Sent/);
  });

  await t.test("a payment is made once, and both ends find it with no scan", async () => {
    const pay = () => payroll(["employer", "pay", worker, "25000000", "Wages, week 1"], "yes\n");
    await chain.holdMining();
    const sent = await pay();
    assert.match(sent, /^Sent\.$/m);
    await assert.rejects(pay(), { code: 1, stdout: /still under way/ });
    await chain.resumeMining();

    const received = await payroll(["worker", "sync"]);
    assert.match(received, NO_SCAN);
    assert.match(received, /received 25000000, memo "Wages, week 1"\nBalance: 25000000 \(final\)/);

    await rm(join(folder, "employer/wallet.state"));
    const restored = await payroll(["employer", "sync"]);
    const fee = Number(/fee of (\d+)/.exec(sent)[1]);
    assert.match(restored, NO_SCAN);
    assert.ok(restored.includes(`Balance: ${75_000_000 - fee} (final)`), restored);
  });
});
