// Runs the shop of docs/guides/shop.md through all that the guide says it survives. The cases share one chain
// and one ledger, in order.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdir, readFile, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { newPhrase, parsePayment, paymentUri, qrSvg } from "zcash-omr";

import { until } from "../conformance/chain.mjs";
import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";

const CONFIRMATIONS = 10;

/** Preloaded into the shop, this kills it at the step of a ledger's write that `KILL_AT` names. */
const KILLER = `
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
const { writeFileSync, renameSync } = fs;
const reach = (step) => step === process.env.KILL_AT && process.kill(process.pid, "SIGKILL");
fs.writeFileSync = (file, text) => {
  writeFileSync(file, text.slice(0, 20));
  reach("half written");
  writeFileSync(file, text.slice(20));
};
fs.renameSync = (from, to) => {
  reach("written");
  renameSync(from, to);
  reach("renamed");
};
syncBuiltinESMExports();
`;

test("the shop credits each payment exactly once", async (t) => {
  const children = [];
  t.after(() => Promise.all(children.map((child) => child.kill())));
  const services = await startServices();
  t.after(services.stop);
  const chain = demoChain(services);
  const folder = await projectOf(t, "docs/guides/shop.md");
  const path = (name) => join(folder, name);
  await writeFile(path("killer.mjs"), KILLER);

  const today = new Date().toISOString().slice(0, 10);
  const phrase = await newPhrase();
  const viewingKey = (args, input = phrase) =>
    spawnSync(process.execPath, ["viewing-key.mjs", ...args], {
      cwd: folder,
      input: `${input}\n`,
      encoding: "utf8",
    });
  const settings = viewingKey(["regtest", today]).stdout;
  assert.match(JSON.parse(settings).viewingKey, /^uivk/);
  await writeFile(path("shop.json"), settings);

  /** What every run of the shop has printed, and the run that is serving. */
  let [output, shop] = ["", undefined];

  function launch(env) {
    const ports = { PORT: "0", OFFICE_PORT: "0" };
    const child = spawn(process.execPath, ["--import", "./killer.mjs", "shop.mjs"], {
      cwd: folder,
      env: { ...ports, DETECTOR: services.detectorUrl, INTERVAL_MS: "200", ...env },
    });
    const run = { output: "", closed: once(child, "close") };
    run.kill = () => (child.kill("SIGKILL"), run.closed);
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => ((run.output += text), (output += text)));
    }
    children.push(run);
    return run;
  }

  async function start() {
    shop = launch();
    const listening = () => /page: (\S+)\/pay\/ID\nthe office: (\S+)\/payments\n/.exec(shop.output);
    await until(listening).catch(() => assert.fail(shop.output));
    [, shop.customers, shop.office] = listening();
  }

  const office = async (route, init) => (await fetch(shop.office + route, init)).json();
  const newInvoice = async (zatoshis) =>
    (await office(`/invoices?zatoshis=${zatoshis}`, { method: "POST" })).id;
  const pageOf = async (id) => (await fetch(`${shop.customers}/pay/${id}`)).text();
  const linksOf = (page) =>
    [...page.matchAll(/href="(.*?)"/g)].map(([, link]) => link.replaceAll("&#38;", "&"));
  const ledger = () => readFile(path("ledger.json"), "utf8");
  const timesPrinted = (line) => output.split("\n").filter((one) => one === line).length;

  /** Mines blocks, and waits until the shop has compared its ledger with them. */
  async function mine(blocks) {
    await chain.mineEmpty(blocks);
    const height = await chain.rpc("getblockcount");
    await until(async () => (await office("/health")).syncedThrough === height).catch(() =>
      assert.fail(shop.output),
    );
  }

  async function expectInvoice(id, ...expected) {
    const { status, received, confirming } = await office(`/invoices/${id}`);
    assert.deepEqual([status, Number(received), Number(confirming)], expected);
  }

  let address, plain;
  await start();

  await t.test("a birthday must be a date that exists", () => {
    for (const date of [["2027-13-45"], ["2027-02-31"], ["2027-02"], []]) {
      const { status, stdout, stderr } = viewingKey(["regtest", ...date]);
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, /Error: usage/);
    }
    assert.equal(viewingKey(["regtest", "2024-02-29"]).status, 0);
  });

  await t.test("a query or a final slash leads to the same page", async () => {
    const id = await newInvoice(1);
    for (const tail of ["?utm_source=x", "/", "/?a=b"])
      assert.match(await pageOf(id + tail), /Please pay/);
  });

  await t.test("an invoice has a code for each address, and waits for confirmations", async () => {
    const id = await newInvoice(25_000_000);
    const page = await pageOf(id);
    [address, plain] = await Promise.all(
      linksOf(page).map(async (uri, place) => {
        const [payment] = (await parsePayment(uri, { network: "regtest" })).payments;
        assert.deepEqual([payment.amount, payment.memo], [25_000_000n, id]);
        assert.equal(Boolean(payment.clueKey), place === 0);
        assert.ok(page.includes(await qrSvg(uri)));
        return payment.address;
      }),
    );
    assert.ok(page.includes(`<code>${plain}</code>`));

    await chain.pay(address, 25_000_000, { memo: id });
    await mine(CONFIRMATIONS - 2);
    await expectInvoice(id, "open", 0, 25_000_000);
    const waiting = await pageOf(id);
    assert.deepEqual(linksOf(waiting), []);
    assert.match(waiting, /<h1>Payment seen, waiting for confirmations/);
    for (const unpaid of [page, waiting]) assert.match(unpaid, /http-equiv="refresh"/);
    await mine(1);
    assert.match(await pageOf(id), /<h1>Thank you/);
    await expectInvoice(id, "paid", 25_000_000, 0);
    assert.equal((await stat(path("ledger.json"))).mode & 0o777, 0o600);
  });

  await t.test("parts with no clue add up, and an overpayment pays nothing twice", async () => {
    const id = await newInvoice(100);
    await chain.pay(plain, 30, { memo: id });
    await chain.pay(plain, 30, { memo: `Order ${id.toUpperCase()}, thanks\n`, pool: "sapling" });
    await mine(CONFIRMATIONS);
    await expectInvoice(id, "open", 60, 0);
    const [uri] = linksOf(await pageOf(id));
    assert.equal((await parsePayment(uri)).payments[0].amount, 40n);

    await chain.pay(address, 50, { memo: id, carrier: "none" });
    await chain.pay(address, 7, { memo: id });
    await mine(CONFIRMATIONS);
    await expectInvoice(id, "paid", 117, 0);
    assert.equal(timesPrinted(`paid ${id}`), 1);
  });

  await t.test("two payments in one transaction both count", async () => {
    const id = await newInvoice(10);
    const half = { address: plain, amount: 5n, memo: id };
    const uri = await paymentUri([half, half]);
    const { pczt } = await chain.rpc("demo_draft", { uri, carrier: "none" });
    await chain.rpc("demo_sendUnproved", pczt);
    await mine(CONFIRMATIONS);
    await expectInvoice(id, "paid", 10, 0);
  });

  await t.test("other memos are unmatched, and stay text", async () => {
    const hostile = "<script>alert(1)</script>\u001b[2J\u009b\u202e\u2028\npaid forged";
    const memos = [undefined, "no such invoice", "__proto__", "constructor", hostile];
    for (const memo of memos) await chain.pay(plain, 1, { memo });
    await mine(CONFIRMATIONS);

    const credits = JSON.parse(await ledger()).credits.map(([, credit]) => credit);
    assert.deepEqual(
      credits.filter(({ invoice }) => invoice === null).map(({ memo }) => memo),
      memos.map((memo) => memo ?? null),
    );
    const page = await (await fetch(`${shop.office}/payments`)).text();
    assert.ok(page.includes("&#60;script&#62;") && !page.includes("<script"));
    await until(() => output.includes("paid forged"));
    assert.equal(timesPrinted("paid forged"), 0);
    for (const text of [page, output]) assert.doesNotMatch(text, /[^\n -~]/);
    assert.equal((await fetch(`${shop.customers}/pay/__proto__`)).status, 404);
  });

  await t.test("an unmatched payment is assigned once, and stays so through a reorg", async () => {
    const [id, other] = [await newInvoice(33), await newInvoice(33)];
    const { txid } = await chain.pay(plain, 33, { memo: `${other} or ${id}` });
    await mine(CONFIRMATIONS - 1);
    const [key] = new RegExp(`${txid}:\\w+:\\d+`).exec(
      await (await fetch(`${shop.office}/payments`)).text(),
    );
    const assign = async (payment, invoice) =>
      (
        await fetch(`${shop.office}/assign?payment=${payment}&invoice=${invoice}`, {
          method: "POST",
        })
      ).status;
    assert.deepEqual([await assign("none", id), await assign(key, "none")], [404, 404]);
    assert.deepEqual(
      [await assign(key, id), await assign(key, id), await assign(key, other)],
      [200, 200, 409],
    );
    await expectInvoice(id, "paid", 33, 0);

    await chain.holdMining();
    await chain.reorg(CONFIRMATIONS, "mempool");
    await mine(1);
    await expectInvoice(id, "reversed", 0, 0);
    assert.equal(await assign(key, other), 409);
    await chain.resumeMining();
    await mine(CONFIRMATIONS);
    await expectInvoice(id, "paid", 33, 0);
    await expectInvoice(other, "open", 0, 0);
    assert.equal(timesPrinted(`paid ${id}`), 1);
  });

  await t.test("bad amounts and other sites' pages make no invoice", async () => {
    const before = await ledger();
    const post = async (url, headers) => (await fetch(url, { method: "POST", headers })).status;
    for (const amount of ["", "0", "-1", "1.5", "1e3", "9".repeat(16)])
      assert.equal(await post(`${shop.office}/invoices?zatoshis=${amount}`), 400);
    assert.equal(await post(`${shop.customers}/invoices?zatoshis=1`), 404);
    assert.equal(await post(`${shop.office}/invoices?zatoshis=1`, { origin: "null" }), 403);
    const request = get(`${shop.office}/payments`, { headers: { host: "shop.example" } });
    assert.equal((await once(request, "response"))[0].resume().statusCode, 403);
    assert.equal(await ledger(), before);
  });

  await t.test("a second copy does not start", async () => {
    const second = launch();
    assert.deepEqual(await second.closed, [1, null]);
    assert.match(second.output, /storage_in_use/);
  });

  await t.test("a reorg before the confirmations credits nothing", async () => {
    const id = await newInvoice(40);
    await chain.pay(address, 40, { memo: id });
    await mine(2);
    await expectInvoice(id, "open", 0, 40);
    await chain.reorg(3, "drop");
    await mine(CONFIRMATIONS);
    await expectInvoice(id, "open", 0, 0);
  });

  await t.test("a deeper one reverses the credit, until the payment is back", async () => {
    const id = await newInvoice(50);
    await chain.pay(address, 50, { memo: id });
    await mine(CONFIRMATIONS - 1);
    const paid = await office(`/invoices/${id}`);
    await chain.holdMining();
    await chain.reorg(CONFIRMATIONS, "mempool");
    await mine(1);
    await expectInvoice(id, "reversed", 0, 0);
    await chain.resumeMining();
    await mine(CONFIRMATIONS);
    assert.deepEqual(await office(`/invoices/${id}`), paid);
    assert.equal(timesPrinted(`paid ${id}`), 1);
  });

  await t.test("a write that fails credits nothing, and is tried again", async () => {
    const id = await newInvoice(60);
    await mkdir(path("ledger.json.new"));
    await chain.pay(address, 60, { memo: id });
    await chain.mineEmpty(CONFIRMATIONS);
    await until(() => shop.output.includes("EISDIR"));
    await expectInvoice(id, "open", 0, 60);
    assert.match((await office("/health")).lastError, /EISDIR/);
    await rmdir(path("ledger.json.new"));
    await mine(1);
    assert.equal((await office("/health")).lastError, null);
    await expectInvoice(id, "paid", 60, 0);
  });

  await t.test("SIGKILL at each step of a write leaves one credit", async () => {
    const id = await newInvoice(70);
    await shop.kill();
    await copyFile(path("wallet.state"), path("backup.state"));
    await chain.pay(address, 70, { memo: id });
    await chain.mineEmpty(CONFIRMATIONS);
    const before = await ledger();
    for (const step of ["half written", "written", "renamed"]) {
      assert.deepEqual(await launch({ KILL_AT: step }).closed, [null, "SIGKILL"]);
      assert.equal((await ledger()) === before, step !== "renamed");
    }
    const after = await ledger();

    // An old copy of the state raises the payment's event again.
    await copyFile(path("backup.state"), path("wallet.state"));
    await start();
    await mine(1);
    await until(() => shop.output.includes("saw 70 "));
    await expectInvoice(id, "paid", 70, 0);
    assert.equal(await ledger(), after);
  });

  await t.test("a lost state repeats no credit, and misses no payment or reorg", async () => {
    const [undone, fresh] = [await newInvoice(80), await newInvoice(90)];
    await chain.pay(address, 80, { memo: undone });
    await mine(CONFIRMATIONS - 1);
    await expectInvoice(undone, "paid", 80, 0);
    await shop.kill();
    await rm(path("wallet.state"));
    await chain.reorg(CONFIRMATIONS, "drop");
    await chain.pay(plain, 90, { memo: fresh });

    await start();
    await mine(CONFIRMATIONS);
    await until(() => shop.output.includes(`paid ${fresh}`));
    assert.match(shop.output, /^saw 25000000 /m);
    assert.deepEqual(shop.output.match(/^(credited|unmatched|paid|REVERSED).*/gm), [
      `REVERSED 80 from ${undone}`,
      `credited 90 to ${fresh}`,
      `paid ${fresh}`,
    ]);
    await expectInvoice(undone, "reversed", 0, 0);
  });

  await t.test("another birthday, phrase or network is refused, and leaves no state", async () => {
    await shop.kill();
    await rm(path("wallet.state"));
    const before = await ledger();
    const tomorrow = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);
    for (const [wrong, what] of [
      [viewingKey(["regtest", tomorrow]), "birthday"],
      [viewingKey(["regtest", today], await newPhrase()), "account"],
      [viewingKey(["test", today]), "account or network"],
    ]) {
      await writeFile(path("shop.json"), wrong.stdout);
      const refused = launch();
      assert.deepEqual(await refused.closed, [1, null]);
      assert.match(refused.output, new RegExp(`another ${what}.*Restore its shop.json.*${today}`));
      await assert.rejects(stat(path("wallet.state")), { code: "ENOENT" });
    }
    await writeFile(path("shop.json"), viewingKey(["regtest", today]).stdout);
    await start();
    await mine(1);
    assert.equal(await ledger(), before);
  });

  await t.test("a wallet that lacks blocks or memos changes nothing", async () => {
    await shop.kill();
    const { openLedger, reconcile } = await import(path("ledger.mjs"));
    const books = openLedger(path("ledger.json"), JSON.parse(settings));
    assert.deepEqual(reconcile(books, { payments: [], birthday: 1000, scannedThrough: 2000 }), []);
    assert.deepEqual(
      reconcile(books, { payments: [], birthday: 1, scannedThrough: CONFIRMATIONS - 1 }),
      [],
    );

    const standing = [...books.credits].filter(([, { isReversed }]) => !isReversed);
    const payments = [...standing, ["new:ironwood:0", { height: 1 }]].map(([key, { height }]) => {
      const [txid, pool, index] = key.split(":");
      return { txid, pool, index, height, memo: null, isScanned: true, hasDetails: false };
    });
    assert.deepEqual(reconcile(books, { payments, birthday: 1, scannedThrough: 1000 }), []);
  });
});
