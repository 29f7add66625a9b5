import vectors from "../vectors/bindings.json" with { type: "json" };
import reference from "../vectors/reference.json" with { type: "json" };
import { ADDRESSES, EXPIRING_KEY, INVALID_ADDRESSES } from "./addresses.mjs";
import { equal, hex, rejects, unhex } from "./expect.mjs";

const seed = () => new Uint8Array(32).fill(7);
const ascii = (text) => Uint8Array.from(text, (c) => c.charCodeAt(0));
const regtest = { network: "regtest" };

export const offline = {
  async "addresses match the vectors"({ sdk }) {
    for (const { viewingKey, plain, address, clueKey } of reference.addresses) {
      const keys = await sdk.deriveKeysFromViewingKey(viewingKey);
      equal(await keys.addClueKey(plain), address);
      equal(hex((await sdk.parsePayment(address)).payments[0].clueKey), clueKey);
    }
    for (const { seed, network, account, index, address } of vectors.addresses) {
      const keys = await sdk.deriveKeys(unhex(seed), { network, account });
      equal(await keys.address(BigInt(index)), address);
      equal(await keys.addClueKey(await sdk.removeClueKey(address.toUpperCase())), address);
    }
    for (const { key, network, address } of vectors.viewingKeys) {
      const keys = await sdk.deriveKeysFromViewingKey(key, { network });
      equal([keys.network, await keys.address()], [network, address]);
      await rejects(sdk.deriveKeysFromViewingKey(key, regtest), "wrong_network");
    }
  },

  async "a phrase gives BIP 39's seed, and a new one has 24 words"({ sdk }) {
    // Trezor's vector for 32 zero bytes.
    const phrase = `${"abandon ".repeat(23)}art`;
    const expected =
      "bda85446c68413707090a52022edd26a1c9462295029f2e60cd7c4f2bbd3097170af7a4d73245cafa9c3cca8d561a7c3de6f5d4a10be8ed2a5e608d68f92fcc8";
    const options = { passphrase: "TREZOR" };
    equal(hex(await sdk.seedFromPhrase(phrase, options)), expected);
    equal(hex(await sdk.seedFromPhrase(` ${phrase.replace(/ /g, "\n ")}\n`, options)), expected);
    equal(hex(await sdk.seedFromPhrase(phrase)) === expected, false);

    const [first, second] = [await sdk.newPhrase(), await sdk.newPhrase()];
    equal(
      [first.split(" ").length, first === second, (await sdk.seedFromPhrase(first)).length],
      [24, false, 64],
    );
    for (const wrong of ["", phrase.replace("art", "zoo"), phrase.replace("art", "hunter2")]) {
      const { message } = await rejects(sdk.seedFromPhrase(wrong), "invalid_phrase");
      equal(/abandon|hunter2/.test(message), false);
    }
  },

  async "text is no seed, and a wallet that was made from it still opens"({ sdk }) {
    const phrase = `${"abandon ".repeat(11)}about`;
    for (const [text, advice] of [
      [phrase, "seedFromPhrase"],
      [hex(seed()), "decode"],
    ]) {
      const { message } = await rejects(sdk.deriveKeys(ascii(text), regtest), "invalid_key");
      equal(
        [message.startsWith("the seed "), message.includes(advice), message.includes(text)],
        [true, true, false],
      );
    }
    const keys = await sdk.deriveKeys(ascii(`text-seed:${phrase}`), regtest);
    // The address that ZIP 32 gives for the phrase's own bytes.
    equal(
      await sdk.removeClueKey(await keys.address()),
      "uregtest17xuwr2dg4y33gcnmgt84hkj0re95z6sq52en2npsnuam4sp9jfpmxezndua6y5my05ngj5ke4tnkdj5kr4ymypsmt9gl6v9pyvj3h5w3",
    );
  },

  async "a search finds each address that has every receiver, and no other"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(), regtest);
    const all = [];
    for (let index = 0n; index < 16n; index++)
      all.push({ index, address: await keys.address(index) });
    const longest = Math.max(...all.map(({ address }) => address.length));
    const full = all.filter(({ address }) => address.length === longest);
    equal([full.length < all.length, await keys.defaultAddress()], [true, full[0].address]);
    let start = 0;
    for (const expected of full) {
      equal(await keys.findAddress(start), expected);
      start = expected.index + 1n;
    }
    for (const bad of [-1, 0.5, "1", 1n << 88n])
      await rejects(keys.findAddress(bad), "invalid_argument");
  },

  async "a viewing key's expiry stays in its addresses and its export"({ sdk }) {
    const keys = await sdk.deriveKeysFromViewingKey(EXPIRING_KEY);
    const lasting = await (await sdk.deriveKeys(seed(), regtest)).address();
    const address = await keys.address();
    equal(await keys.viewingKey("incoming"), EXPIRING_KEY);
    equal(
      await sdk.removeClueKey(address),
      "zuregtest1f7wk3flagcej3xyjrg5v96lz6x2lsclzajzllqkxs8excdk2y0q8uz26fdkrwq79czdaqjaqc8vrtd460su3lr35cz09adlg06r2lcks0yyq0hfpp9",
    );
    equal(await keys.addClueKey(lasting), address);
  },

  async "an invalid receiver is refused wherever an address is read"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(), regtest);
    for (const address of Object.values(INVALID_ADDRESSES)) {
      for (const read of [
        () => sdk.parsePayment(address),
        () => sdk.parsePayment(`zcash:${address}?amount=1`),
        () => sdk.paymentUri({ address }),
        () => sdk.removeClueKey(address),
        () => keys.addClueKey(address),
      ])
        await rejects(read(), "invalid_address");
    }
  },

  async "viewing keys give the same addresses, and an incoming one gives no full one"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(), regtest);
    const [incoming, full] = [await keys.viewingKey("incoming"), await keys.viewingKey("full")];
    equal([incoming.split("1")[0], full.split("1")[0]], ["uivkregtest", "uviewregtest"]);
    for (const text of [incoming, full]) {
      const viewer = await sdk.deriveKeysFromViewingKey(text);
      equal(
        [await viewer.address(3), await viewer.viewingKey("incoming")],
        [await keys.address(3), incoming],
      );
    }
    await rejects((await sdk.deriveKeysFromViewingKey(incoming)).viewingKey("full"), "invalid_key");
  },

  async "an address's kind and pool come from its receivers"({ sdk }) {
    const clueOnly = await (await sdk.deriveKeys(seed(), { ...regtest, clueOnly: true })).address();
    const read = {};
    for (const [name, address] of Object.entries({ ...ADDRESSES, clueOnly })) {
      const [{ kind, pool }] = (await sdk.parsePayment(address, regtest)).payments;
      read[name] = [kind, pool];
    }
    equal(read, {
      plain: ["unified", "ironwood"],
      clueOnly: ["unified", "ironwood"],
      unifiedSapling: ["unified", "sapling"],
      sapling: ["sapling", "sapling"],
      transparent: ["transparent", null],
      tex: ["tex", null],
      zu: ["unified", "ironwood"],
      tuShielded: ["unified", "sapling"],
      tuTransparent: ["unified", null],
      expired: ["unified", "ironwood"],
    });
  },

  async "an abridged address keeps 20 characters after its prefix"({ sdk }) {
    const { plain, sapling, transparent } = ADDRESSES;
    equal([plain, sapling, transparent].map(sdk.abridgeAddress), [
      `${plain.slice(0, "uregtest1".length + 20)}…${plain.slice(-6)}`,
      `${sapling.slice(0, "zregtestsapling1".length + 20)}…${sapling.slice(-6)}`,
      transparent,
    ]);
  },

  async "clue-only addresses match the vectors, and no helper strips one"({ sdk }) {
    for (const { viewingKey, index, plain, address, clueKey } of reference.clueOnlyAddresses) {
      const keys = await sdk.deriveKeysFromViewingKey(viewingKey, { clueOnly: true });
      equal(
        [keys.clueOnly, await keys.address(BigInt(index)), await keys.addClueKey(plain)],
        [true, address, address],
      );
      const { payments } = await sdk.parsePayment(address);
      equal(
        payments.map((p) => [p.address, p.clueOnly, p.receivingAddress, hex(p.clueKey)]),
        [[address, true, plain, clueKey]],
      );
      equal(await sdk.paymentUri(payments), `zcash:${address}`);
      await rejects(sdk.removeClueKey(address), "invalid_argument");
    }
    const [{ address }] = reference.addresses;
    const [{ clueOnly, receivingAddress }] = (await sdk.parsePayment(address)).payments;
    equal([clueOnly, receivingAddress], [false, address]);
  },

  async "change tags match the vectors, and need a full viewing key"({ sdk }) {
    const stranger = await sdk.deriveKeys(seed(), { ...regtest, account: 99 });
    const incoming = await sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey);
    for (const { viewingKey, pczt, tagged } of reference.taggedPczts) {
      const keys = await sdk.deriveKeysFromViewingKey(viewingKey);
      equal(hex(await keys.tagChange(unhex(pczt))), tagged);
      equal(hex(await stranger.tagChange(unhex(pczt))), pczt);
      await rejects(incoming.tagChange(unhex(pczt)), "invalid_key");
    }
  },

  async "clues and carriers match the vectors"({ sdk }) {
    for (const { clueKey, rseed, clue } of reference.clues) {
      const paid = { clueKey: clueKey && unhex(clueKey), rseed: unhex(rseed), index: 0 };
      const script = await sdk.opReturnScript([paid]);
      equal(hex(script.subarray(12, 308)) + hex(script.subarray(311)), clue);
    }
    for (const { outputs, script } of reference.scripts) {
      const paid = outputs.map(({ clueKey, rseed, index }) => ({
        clueKey: clueKey && unhex(clueKey),
        rseed: unhex(rseed),
        index,
      }));
      equal(hex(await sdk.opReturnScript(paid)), script);
    }
    for (const [i, { carrier, recipient, pczt, bytes }] of reference.pczts.entries()) {
      const attached = hex(await sdk.attachClues(unhex(pczt), [recipient], { carrier }));
      // A PCZT puts a length between an action's two ciphertexts.
      const parts = [bytes.slice(0, 2 * 580), bytes.slice(2 * 580)];
      equal(
        [attached, parts.every((part) => attached.includes(part))],
        [vectors.attached[i].pczt, true],
      );
      await rejects(
        sdk.attachClues(unhex(pczt), [recipient], { carrier, marginalFee: 5001n }),
        "insufficient_fee",
      );
    }
  },

  async "a URI reads back with the stated types"({ sdk }) {
    const address = await (await sdk.deriveKeys(seed(), regtest)).address(5);
    const memo = "<b>é🦓</b>\n";
    const uri = await sdk.paymentUri([
      { address, amount: 2_100_000_000_000_000n, memo, otherParameters: [["x", "a b"]] },
      { address, label: memo },
    ]);
    const { payments } = await sdk.parsePayment(`\ufeff${uri}\r\n`, regtest);
    equal(
      payments.map((p) => [p.address, p.clueKey.length, p.amount, p.memo, p.label]),
      [
        [address, 609, 2_100_000_000_000_000n, memo, null],
        [address, 609, null, null, memo],
      ],
    );
    equal(await sdk.paymentUri(payments), uri);
    equal((await sdk.parsePayment(await sdk.removeClueKey(address))).payments[0].clueKey, null);
    equal((await sdk.qrSvg(uri.split("&")[0])).startsWith("<svg "), true);
    equal(hex((await sdk.qrPng(address)).subarray(0, 4)), "89504e47");
  },

  async "bytes keep their zeros, and text that looks like a typed value stays text"({ sdk }) {
    const address = await (await sdk.deriveKeys(seed(), regtest)).address();
    const [memoBytes, label] = [new Uint8Array(512), '{"$bigint":"1"}'];
    memoBytes.set([0xff, 0, 0xab, 0, 0x0c]);
    const otherParameters = [["total", "12"]];
    const uri = await sdk.paymentUri({ address, memoBytes, label, otherParameters });
    const [read] = (await sdk.parsePayment(uri)).payments;
    equal(
      [read.memo, read.memoBytes, read.label, read.otherParameters],
      [null, memoBytes, label, otherParameters],
    );
  },

  async "a carrier's cost is told"({ sdk }) {
    const cost = async (carrier, options) => {
      const needs = await sdk.carrierRequirements(
        carrier,
        { ironwoodSpends: 1, ironwoodOutputs: 2 },
        options,
      );
      return [
        needs.scriptBytes,
        needs.ironwoodActions,
        needs.fee,
        needs.extraFee,
        needs.relayedByDefault,
      ];
    };
    equal(await cost("shielded"), [0, 3, 15_000n, 5_000n, true]);
    equal(await cost("opReturn", { marginalFee: 1000n }), [609, 2, 21_000n, 19_000n, false]);
  },

  async "bad input rejects with a code, and the core lives on"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(), regtest);
    const address = await keys.address();
    const stranger = await (await sdk.deriveKeys(seed(), { ...regtest, account: 1 })).address();
    const wallet = { keys, birthday: 1, detector: "http://127.0.0.1", fetch: () => undefined };
    const failures = {
      invalid_argument: [
        () => sdk.deriveKeys("07".repeat(32), regtest),
        () => sdk.deriveKeys(seed()),
        () => sdk.deriveKeys(seed(), { network: "moon" }),
        () => sdk.deriveKeys(seed(), { ...regtest, account: -1 }),
        () => sdk.deriveKeys(seed(), { ...regtest, clueOnly: "true" }),
        () => sdk.deriveKeysFromViewingKey(reference.pczts[0].viewingKey, { clueOnly: 1 }),
        () => keys.tagChange("00"),
        () => keys.address(1n << 88n),
        () => keys.address(0.5),
        () => sdk.parsePayment(null),
        () => sdk.paymentUri({ address, amount: 1 }),
        () => sdk.paymentUri({ address, amount: 1n << 70n }),
        () => sdk.paymentUri({ address, otherParameters: [["x"]] }),
        () => sdk.carrierRequirements("pigeon", {}),
        () => sdk.carrierRequirements("shielded", { ironwoodOutput: 2 }),
        () => sdk.opReturnScript([{ clueKey: seed(), rseed: seed(), index: 0 }]),
        () => sdk.opReturnScript([{ clueKey: null, rseed: seed(), index: 65536 }]),
        () => sdk.qrSvg(address, { scale: 1 }),
        () => sdk.openWallet({ ...wallet, keys: {} }),
        () => sdk.openWallet({ ...wallet, detector: "localhost" }),
        () => sdk.openWallet({ ...wallet, lightwalletd: "localhost:9067" }),
        () => sdk.openWallet({ ...wallet, trustDetector: "yes" }),
        ...[undefined, "today", "100", new Date(NaN), -1].map(
          (birthday) => () => sdk.openWallet({ ...wallet, birthday }),
        ),
        ...[0, "3", { change: 3 }, { change: 3, others: 2 }, 1001].map(
          (confirmations) => () => sdk.openWallet({ ...wallet, confirmations }),
        ),
        () => sdk.openWallet({ ...wallet, saplingParameters: "./params" }),
        () => sdk.openWallet({ ...wallet, quickTimeoutMs: 0 }),
        () => sdk.seedFromPhrase(["abandon"]),
        () => sdk.seedFromPhrase("abandon", "passphrase"),
        () => keys.viewingKey("spending"),
        () => sdk.signPczt(seed(), regtest),
      ],
      invalid_key: [
        () => sdk.deriveKeys(new Uint8Array(31), regtest),
        () => sdk.deriveKeysFromViewingKey(address),
      ],
      too_large: [() => sdk.parsePayment("z".repeat(65537)), () => sdk.qrPng("z".repeat(2954))],
      not_zcash: [() => sdk.parsePayment("https://example.com/\ud800")],
      invalid_address: [() => sdk.parsePayment(address.slice(0, -1))],
      invalid_memo: [() => sdk.paymentUri({ address, memo: "é".repeat(257) })],
      invalid_uri: ["req-x=1", "label=100%", "memo"].map(
        (query) => () => sdk.parsePayment(`zcash:${address}?${query}`),
      ),
      wrong_network: [() => sdk.parsePayment(address, { network: "main" })],
      foreign_address: [() => keys.addClueKey(stranger)],
      invalid_pczt: [
        () => sdk.attachClues(seed(), [address], { carrier: "shielded" }),
        () => keys.tagChange(seed()),
        () => sdk.signPczt(seed(), { ...regtest, seed: seed() }),
      ],
      invalid_state: [
        () => sdk.openWallet({ ...wallet, storage: { load: async () => seed(), save() {} } }),
      ],
      storage_failed: [
        () =>
          sdk.openWallet({
            ...wallet,
            storage: { load: () => Promise.reject(new Error("full")), save() {} },
          }),
      ],
    };
    for (const [code, calls] of Object.entries(failures)) {
      for (const call of calls) equal((await rejects(call(), code)) instanceof sdk.OmrError, true);
    }
    equal(await keys.address(), address);
  },

  async "keys show nothing, and can be disposed of"({ sdk }) {
    const wiped = seed();
    const deriving = sdk.deriveKeys(wiped, regtest);
    wiped.fill(0);
    const keys = await deriving;
    equal(await keys.address(), await (await sdk.deriveKeys(seed(), regtest)).address());
    equal(JSON.stringify(keys), '{"network":"regtest","clueOnly":false}');
    keys.dispose();
    keys.dispose();
    await rejects(keys.address(), "disposed");
    await rejects(keys.tagChange(seed()), "disposed");
  },
};
