// Payments to the address that apps show first.

import { account, holdingScan } from "./account.mjs";
import { pay } from "./chain.mjs";
import { equal } from "./expect.mjs";

/** A new account whose first address has no Sapling receiver. */
async function skippingAccount(env) {
  for (;;) {
    const own = await account(env);
    const { index } = await own.keys.findAddress();
    if (index > 0n) return { ...own, index };
  }
}

const paid = (wallet) => wallet.payments.map((p) => [p.amount, p.addressIndex]);

export const receiving = {
  async "the default address is paid by each carrier, and found by preview and by scan"(env) {
    const { keys, index, open } = await skippingAccount(env);
    const address = await keys.defaultAddress();
    await pay(env, address, 1n, { carrier: "shielded" });
    await pay(env, address, 2n, { carrier: "opReturn" });
    await pay(env, address, 4n, { carrier: "none" });
    const expected = [1n, 2n, 4n].map((amount) => [amount, index]);

    const { fetch, release } = holdingScan(env);
    const previewing = await open({ fetch, downloadThreshold: 0 });
    let previewed;
    const onPreview = () => {
      previewed = paid(previewing);
      release();
    };
    await previewing.sync({ onPreview });
    equal([previewed, paid(previewing)], [expected.slice(0, 2), expected]);

    const incoming = await env.sdk.deriveKeysFromViewingKey(await keys.viewingKey("incoming"));
    const watching = await open({ keys: incoming });
    await watching.sync();
    equal([await incoming.defaultAddress(), paid(watching)], [address, expected]);
  },
};
