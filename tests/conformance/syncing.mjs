// What a sync finds.

import vectors from "../vectors/bindings.json" with { type: "json" };
import reference from "../vectors/reference.json" with { type: "json" };
import { account, amounts, label } from "./account.mjs";
import { catchUp, pay, rpc } from "./chain.mjs";
import { equal, hex, rejects } from "./expect.mjs";

/** The memos that one private fetch of a short range holds. */
const MEMO_BATCH = 128;

const balanceOf = (ironwood, isFinal) => ({
  total: ironwood,
  sapling: 0n,
  orchard: 0n,
  ironwood,
  spendable: ironwood,
  confirming: 0n,
  pendingChange: 0n,
  unconfirmed: 0n,
  maybeSpent: 0n,
  pendingNotes: 0,
  isFinal,
});

export const syncing = {
  async "the main job: by default every payment is found, with a clue or without"(env) {
    const { address, open } = await account(env);
    const first = await pay(env, address, 1n, { memo: "héllo 🦓" });
    await pay(env, address, 2n, { carrier: "opReturn" });
    await pay(env, address, 4n, { carrier: "none", memo: "no clue" });
    const height = await rpc(env, "demo_mineSynthetic", 1700);
    await catchUp(env);

    const [wallet, phases] = [await open(), new Set()];
    equal(wallet.balance, balanceOf(0n, false));
    const result = await wallet.sync({ onProgress: ({ phase }) => phases.add(phase) });
    equal([...phases], ["checking", "scanning", "fetching"]);
    equal(
      [amounts(result), result.detectedThrough, wallet.scannedThrough, wallet.balance, wallet.gaps],
      [[1n, 2n, 4n], height, height, balanceOf(7n, true), []],
    );
    const { pool, txid, addressIndex, memoBytes, hasDetails, isScanned } = wallet.payments[0];
    equal(
      [pool, txid, addressIndex, memoBytes.length, hasDetails, isScanned],
      ["ironwood", first.txid, 0n, 512, true, true],
    );
    equal(
      wallet.payments.map(({ memo }) => memo),
      ["héllo 🦓", null, "no clue"],
    );
    equal([amounts(await wallet.sync()), amounts(wallet)], [[], [1n, 2n, 4n]]);

    const shop = await open({ downloadThreshold: Infinity });
    equal([(await shop.sync()).bytesSent < 1000, shop.payments], [true, wallet.payments]);
  },

  async "the reference's clues match their own account, and no other"(env) {
    const { open } = await account(env);
    for (const { pczt } of vectors.attached) await rpc(env, "demo_sendUnproved", pczt);
    await catchUp(env);
    const keys = await env.sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey);
    // With room for one row, a second match shows as a gap.
    const found = async (options) => {
      const wallet = await open({ downloadThreshold: 0, batch: 1, ...options });
      await wallet.sync({ scan: 0 });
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

  async "the history and the spendable notes"(env) {
    const { address, open } = await account(env);
    const { txid } = await pay(env, address, 5n);
    const last = await pay(env, address, 70n, { carrier: "none" });
    const wallet = await open();
    await wallet.sync();
    const rest = { status: "mined", change: 0n, spent: 0n, isPending: false };
    const unsent = { fee: null, recipients: [], expiryHeight: null };
    const isRecent = (time) => Math.abs(time - Date.now() / 1000) < 3600;
    equal(
      wallet.history.map((entry) => ({ ...entry, time: isRecent(entry.time) })),
      [
        { height: last.height - 2, txid, received: 5n, confirmations: 3 },
        { height: last.height, txid: last.txid, received: 70n, confirmations: 1 },
      ].map((entry) => ({ ...entry, ...rest, ...unsent, time: true })),
    );
    const trees = await rpc(env, "z_gettreestate", String(last.height));
    const describe = (note) => [
      note.amount,
      note.isChange,
      hex(note.anchor),
      note.anchorHeight,
      [note.recipient, note.rho, note.rseed, note.path].map((bytes) => bytes.length),
    ];
    const { finalRoot } = trees.ironwood.commitments;
    equal(
      (await wallet.spendableNotes()).map(describe),
      [5n, 70n].map((amount) => [amount, false, finalRoot, last.height, [43, 32, 32, 1024]]),
    );
    await rejects(wallet.sync({ scan: -1 }), "invalid_argument");
    await wallet.close();
    await rejects(wallet.spendableNotes(), "disposed");

    const keys = await env.sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey);
    equal((await open({ keys })).balance, null);
  },

  async "a flood delays the smallest payment's memo, and never money"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n, { carrier: "none", memo: "order 7" });
    for (let i = 0; i < MEMO_BATCH; i++) await rpc(env, "demo_fund", address, 1000);
    await catchUp(env);
    const wallet = await open({ downloadThreshold: 1 });
    const ofSmallest = ({ events }) =>
      events.filter(({ payment }) => payment?.amount === 1n).map(({ type }) => type);
    const memo = () => [wallet.payments[0].hasDetails, wallet.payments[0].memo];

    const flooded = await wallet.sync();
    const unknown = wallet.payments.filter(({ hasDetails }) => !hasDetails).length;
    const overflow = flooded.events.filter(({ type }) => type === "overflow");
    equal(wallet.balance, balanceOf(1000n * BigInt(MEMO_BATCH) + 1n, true));
    equal([ofSmallest(flooded), memo()], [["note"], [false, null]]);
    equal(
      [wallet.gaps.map((gap) => gap.pendingRows), overflow.map(({ gap }) => gap)],
      [[unknown], wallet.gaps],
    );
    equal((await wallet.sync()).events, []);

    const recovered = await wallet.sync({ recover: true });
    equal([ofSmallest(recovered), memo(), wallet.gaps], [["payment"], [true, "order 7"], []]);
    equal(flooded.payments.length + recovered.payments.length, MEMO_BATCH + 1);
  },

  async "a rescan repeats no event, and can lower the birthday"(env) {
    const [{ address, open, birthday }, storage] = [await account(env), env.sdk.memoryStorage()];
    const early = await pay(env, address, 1n);
    const late = await pay(env, address, 2n, { memo: "kept" });
    const options = { storage, birthday: early.height + 1 };
    let wallet = await open(options);
    equal((await wallet.sync()).events.map(label), ["1 payment 2"]);

    await wallet.rescan(late.height);
    equal([wallet.balance.total, wallet.balance.isFinal], [0n, false]);
    equal([(await wallet.sync()).events, wallet.payments[0].memo], [[], "kept"]);
    await wallet.close();

    equal((await rejects(open({ storage }), "invalid_argument")).message.includes("rescan"), true);
    wallet = await open(options);
    await rejects(wallet.rescan("1"), "invalid_argument");
    await wallet.rescan(birthday);
    await wallet.close();
    await rejects(wallet.rescan(birthday), "disposed");

    wallet = await open(options);
    equal((await wallet.sync()).events.map(label), ["2 payment 1"]);
    equal([amounts(wallet), wallet.balance], [[1n, 2n], balanceOf(3n, true)]);
  },
};
