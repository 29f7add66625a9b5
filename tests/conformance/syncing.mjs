import vectors from "../vectors/bindings.json" with { type: "json" };
import reference from "../vectors/reference.json" with { type: "json" };
import { catchUp, pause, pay, rpc } from "./chain.mjs";
import { equal, hex, rejects } from "./expect.mjs";

let accounts = 0;

/** A new account, born at the next block, whose wallets always go through digest and fetch. */
async function account(env) {
  const keys = await env.sdk.deriveKeys(new Uint8Array(32).fill(9), {
    network: "regtest",
    account: accounts++,
  });
  const birthday = (await rpc(env, "getblockcount")) + 1;
  const defaults = {
    keys,
    birthday,
    detector: env.detectorUrl,
    fetch: env.fetch,
    downloadThreshold: 0,
    spendRounds: 0,
  };
  return {
    address: await keys.address(),
    open: (options) => env.sdk.openWallet({ ...defaults, ...options }),
  };
}

const amounts = (holder) => holder.payments.map((payment) => payment.amount);
const label = (event) =>
  `${event.id} ${event.type} ${event.payment?.amount ?? event.dropped?.length ?? event.gap.pendingRows}`;

export const syncing = {
  async "the main job: payments by both carriers are found obliviously"(env) {
    const { address, open } = await account(env);
    const first = await pay(env, address, 1n, { memo: "héllo 🦓", send: "demo_send" });
    await rpc(env, "demo_mineSynthetic", 600);
    await pay(env, address, 2n, { carrier: "opReturn" });
    const { height } = await pay(env, address, 3n, { carrier: "none" });

    const [wallet, phases] = [await open(), []];
    const result = await wallet.sync({ onProgress: ({ phase }) => phases.push(phase) });
    equal([...new Set(phases)], ["checking", "detecting", "fetching"]);
    equal(
      [amounts(result), result.detectedThrough, result.bytesSent > 475_000],
      [[1n, 2n], height, true],
    );
    const { pool, txid, memo, addressIndex } = wallet.payments[0];
    equal(
      [pool, txid, memo, addressIndex, wallet.payments[1].memo],
      ["ironwood", first.txid, "héllo 🦓", 0n, null],
    );
    equal(
      [amounts(await wallet.sync()), amounts(wallet), wallet.detectedThrough],
      [[], [1n, 2n], height],
    );

    const downloaded = await (await open({ downloadThreshold: undefined })).sync();
    equal([amounts(downloaded), downloaded.bytesSent], [[1n, 2n, 3n], 0]);
  },

  async "the reference's clues match their own account, and no other"(env) {
    const { open } = await account(env);
    for (const { pczt } of vectors.attached) await rpc(env, "demo_sendUnproved", pczt);
    await catchUp(env);
    const keys = await env.sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey);
    // With room for one row, a second match shows as a gap.
    const found = async (options) => {
      const wallet = await open({ batch: 1, ...options });
      await wallet.sync();
      return [wallet.payments.length, wallet.gaps.map((gap) => gap.pendingRows)];
    };
    equal(
      [await found({ keys }), await found()],
      [
        [1, [1]],
        [0, []],
      ],
    );
  },

  async "the balance, the history and the spendable notes, with a scan"(env) {
    const { address, open } = await account(env);
    const { txid } = await pay(env, address, 5n);
    const { height } = await pay(env, address, 70n, { carrier: "none" });
    const [wallet, phases] = [await open({ spendRounds: 1, spendBatch: 2 }), new Set()];
    equal(wallet.balance, { isFinal: false, pendingNotes: 0, spendable: 0n, total: 0n });
    const onProgress = ({ phase }) => phases.add(phase);
    await wallet.sync({ onProgress });
    equal(wallet.balance, { isFinal: true, pendingNotes: 0, spendable: 5n, total: 5n });
    equal(
      [
        wallet.history.map((entry) => [entry.txid, entry.received, entry.change, entry.spent]),
        wallet.scannedThrough,
      ],
      [[[txid, 5n, 0n, 0n]], null],
    );

    await wallet.sync({ scan: Infinity, onProgress });
    equal(
      [
        wallet.balance.spendable,
        wallet.scannedThrough,
        phases.has("tracking"),
        phases.has("scanning"),
      ],
      [75n, height, true, true],
    );
    const { finalRoot } = (await rpc(env, "z_gettreestate", String(height))).ironwood.commitments;
    const describe = (note) => [
      note.amount,
      note.isChange,
      hex(note.anchor),
      note.anchorHeight,
      [note.recipient, note.rho, note.rseed, note.path].map((bytes) => bytes.length),
    ];
    equal(
      (await wallet.spendableNotes()).map(describe),
      [5n, 70n].map((amount) => [amount, false, finalRoot, height, [43, 32, 32, 1024]]),
    );
    await rejects(wallet.sync({ scan: -1 }), "invalid_argument");
    await wallet.close();
    await rejects(wallet.spendableNotes(), "disposed");

    const keys = await env.sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey);
    equal((await open({ keys })).balance, null);
  },

  async "a late listener hears of payments, overflow and reorgs, and a restart repeats none"(env) {
    const [{ address, open }, storage] = [await account(env), env.sdk.memoryStorage()];
    await pay(env, address, 1n);
    const { height } = await pay(env, address, 2n);
    let wallet = await open({ storage, batch: 1 });
    await wallet.sync();
    equal(
      wallet.gaps.map((gap) => gap.pendingRows),
      [1],
    );
    await wallet.close();
    await rejects(wallet.sync(), "disposed");

    wallet = await open({ storage });
    const heard = [[], []];
    wallet.subscribe((event) => heard[0].push(label(event)));
    await wallet.sync({ recover: true });
    await rpc(env, "invalidateblock", await rpc(env, "getblockhash", height));
    await rpc(env, "generate", 2);
    await catchUp(env);
    wallet.subscribe((event) => heard[1].push(label(event)));
    await wallet.sync();
    const all = ["1 payment 1", "2 overflow 1", "3 payment 2", "4 reorg 1"];
    equal([heard, amounts(wallet), wallet.gaps], [[all, all], [1n], []]);

    wallet = await open({ storage });
    wallet.subscribe((event) => heard[0].push(label(event)));
    await wallet.sync();
    equal([heard[0], amounts(wallet)], [all, [1n]]);
  },

  async "a wallet killed at any request or write loses nothing and counts nothing twice"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await pay(env, address, 2n);
    for (let fatal = 1, finished = false; !finished; fatal++) {
      const [storage, heard] = [env.sdk.memoryStorage(), new Map()];
      let steps = 0;
      let die;
      const death = new Promise((resolve) => (die = resolve));
      const listener = (event) => void (steps < fatal && heard.set(event.id, event.payment.amount));
      const mortal =
        (work) =>
        (...args) =>
          ++steps < fatal ? work(...args) : new Promise(die.bind(null, false));
      const doomed = await open({
        fetch: mortal(env.fetch),
        storage: { load: storage.load, save: mortal(storage.save) },
      });
      doomed.subscribe(listener);
      finished = await Promise.race([
        doomed.sync().then(
          () => true,
          () => false,
        ),
        death,
      ]);
      void doomed.close().catch(() => undefined);

      const reborn = await open({ storage });
      const again = [];
      reborn.subscribe(
        (event) => void (again.push(event.id), heard.set(event.id, event.payment.amount)),
      );
      await reborn.sync();
      equal(
        [[...heard], amounts(reborn), new Set(again).size],
        [
          [
            [1, 1n],
            [2, 2n],
          ],
          [1n, 2n],
          again.length,
        ],
      );
      if (finished) equal([again, fatal > 6], [[], true]);
    }
  },

  async "a failing listener gets its event again, and one may call the wallet"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    const wallet = await open();
    let calls = 0;
    wallet.subscribe(async () => {
      if (++calls === 1) throw new Error("the app's database is locked");
      await wallet.sync();
    });
    await rejects(wallet.sync(), "listener_failed");
    await Promise.all([wallet.sync(), wallet.sync()]);
    while (calls < 2) await pause(5);
    await wallet.close();
    equal([calls, amounts(wallet)], [2, [1n]]);
  },

  async "the constant digest's key goes up in chunks, and resumes"(env) {
    const [{ open }, storage, chunks, left] = [await account(env), env.sdk.memoryStorage(), [], []];
    const onProgress = ({ phase, keyBytesLeft }) =>
      phase === "uploading" && left.push(keyBytesLeft);
    for (let attempt = 0; attempt < 2; attempt++) {
      // The connection breaks at every second chunk.
      const fetch = (url, init) => {
        const chunk = /chunk=(\d+)/.exec(url);
        return chunk && chunks.push(Number(chunk[1])) % 2 === 0
          ? Promise.reject(new Error("offline"))
          : env.fetch(url, init);
      };
      const wallet = await open({ storage, fetch, digest: "constant", retries: 0 });
      await rejects(wallet.sync({ onProgress }), "detector_unavailable");
      await rejects(wallet.sync({ digest: { capacity: 257 } }), "invalid_argument");
      await wallet.close();
    }
    equal(
      [chunks, left[0] > 35e6, left[1] === left[2], left[3] < left[2]],
      [[0, 1, 1, 2], true, true, true],
    );
  },

  async "a token goes only with subscribe, and unsubscribing deletes the key"(env) {
    const [{ open }, sent] = [await account(env), []];
    const fetch = (url, init) => {
      const route = /v1\/([a-z-]+(\?chunk=\d+)?)/.exec(url)[1];
      if (/subscribe|chunk/.test(route) || init.headers.authorization)
        sent.push([route, init.headers.authorization ?? null]);
      return route.endsWith("=1") ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    };
    await rejects(open({ token: "two words" }), "invalid_argument");
    const wallet = await open({ fetch, digest: "constant", token: " secret\n", retries: 0 });
    await rejects(wallet.sync(), "detector_unavailable");
    await rejects(wallet.sync({ unsubscribe: true, digest: "constant" }), "invalid_argument");
    await wallet.sync({ unsubscribe: true });
    await rejects(wallet.sync(), "detector_unavailable");
    const upload = [
      ["subscribe", "Bearer secret"],
      ["key-chunk?chunk=0", null],
      ["key-chunk?chunk=1", null],
    ];
    equal([sent.slice(0, 4), sent.slice(-3)], [[...upload, ["unsubscribe", null]], upload]);
  },

  async "aborts, time-outs and an unsteady detector"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    const hang = () => new Promise(() => undefined);
    const controller = new AbortController();
    const abortAtDigest = (url, init) =>
      url.includes("digest") ? (controller.abort(), hang()) : env.fetch(url, init);
    await rejects(
      (await open({ fetch: abortAtDigest })).sync({ signal: controller.signal }),
      "aborted",
    );
    const timedOut = await rejects(
      (await open({ fetch: hang, timeoutMs: 10, retries: 0 })).sync(),
      "detector_unavailable",
    );
    equal(timedOut.message.includes("timed out"), true);
    await rejects(
      (await open({ detector: `${env.detectorUrl}/elsewhere` })).sync(),
      "detector_refused",
    );

    const busy = { status: 503, arrayBuffer: async () => new ArrayBuffer(0) };
    const faults = [() => Promise.reject(new Error("connection reset")), async () => busy];
    const unsteady = (url, init) =>
      ((url.includes("digest") && faults.shift()) || env.fetch)(url, init);
    equal([amounts(await (await open({ fetch: unsteady })).sync()), faults], [[1n], []]);
  },
};
