/** Two users pay each other. These are the suite's only two proofs, so each also meets some mishaps. */

import { expect } from "@playwright/test";
import { test, ZEC } from "./demo";
import { PASSWORD } from "./wallet-page";

const BROADCAST = "**/SendTransaction";

test("two users pay each other, through a restart, a lost reply, a reorg and an expiry", async ({
  wallet: alice,
  other: bob,
  chain,
}) => {
  test.slow();
  await alice.fund(2n * ZEC, "Rent share");
  await alice.fund(3n * ZEC, "Invoice 7");
  await chain.holdMining();
  const bobsAddress = await bob.copied("address: with a clue key");

  await test.step("Alice taps twice, and her page dies once the node has the payment", async () => {
    await alice.page.route(BROADCAST, (route) => route.fetch().then(() => undefined), { times: 1 });
    await alice.review(bobsAddress, "1.25", "Thanks for lunch ☕");
    await expect(alice.fact("Fee")).toHaveText("0.00015 ZEC");
    await alice.field("Password").fill(PASSWORD);
    await alice.page.getByRole("button", { name: "Send 1.25 ZEC" }).dblclick();
    await expect(alice.page.locator('[aria-current="step"]')).toContainText("Making the proof");
    await alice.photograph("sending");
    await expect.poll(chain.mempool, { intervals: [200], timeout: 500_000 }).toHaveLength(1);
    await alice.restart();
  });

  await test.step("it is pending for her and unconfirmed for Bob", async () => {
    await expect(alice.page.getByText("The page closed during a payment")).toBeVisible();
    await expect(alice.activity.first()).toContainText("PendingThanks for lunch ☕−1.25015 ZEC");
    await expect(alice.total).toHaveText("3.74985");
    await expect(bob.activity).toHaveText([/^Unconfirmed.*\+1\.25 ZEC/]);
    await expect(bob.total).toHaveText("0");
    await alice.photograph("pending");
    await alice.press("Dismiss");
  });

  await test.step("entering it again does not pay twice", async () => {
    await alice.review(bobsAddress, "1.25");
    await expect(alice.card("Review")).toContainText("The same payment is already on its way");
    await alice.confirm();
    await expect(alice.alert).toHaveText("Confirm that you mean to pay again.");
    await alice.press("Back");
    expect(await chain.mempool()).toHaveLength(1);
    await chain.mine();
    await expect(bob.activity).toHaveText([/^ReceivedThanks for lunch ☕\+1\.25 ZEC/]);
    await expect(alice.activity).toHaveText([/^Sent.*−1\.25015 ZEC/, /\+3 ZEC/, /\+2 ZEC/]);
    await expect(alice.fact("Spendable")).toHaveText("3.74985 ZEC");
  });

  const receipt = bob.card("Receipt");
  await test.step("Bob sends everything back by OP_RETURN, and the reply is lost", async () => {
    await bob.page.route(BROADCAST, (route) => route.fetch().then(() => route.abort()));
    await bob.caughtUp();
    await bob.review(await alice.address(), "max", "Lunch is on me");
    await bob.choose("OP_RETURN");
    await expect(bob.fact("Fee")).toHaveText("0.00105 ZEC");
    await expect(bob.fact("Total")).toHaveText("1.25 ZEC");
    await bob.confirm();
    await expect(receipt).toContainText("Pending−1.25 ZEC", { timeout: 500_000 });
    await expect(bob.alert).toHaveCount(0);
    await bob.page.unrouteAll({ behavior: "ignoreErrors" });
  });

  const [txid] = await chain.mempool();
  await test.step("it is mined, for the fee that he was shown", async () => {
    const height = await chain.mine();
    await expect(receipt).toContainText(`Mined in block ${String(height)}, with 1 confirmation.`);
    await expect(bob.fact("Fee")).toHaveText("0.00105 ZEC");
    expect(await bob.copied("transaction ID")).toBe(txid);
    await expect(bob.total).toHaveText("0");
    await expect(alice.activity.first()).toContainText("ReceivedLunch is on me+1.24895 ZEC");
    await expect(alice.total).toHaveText("4.9988");
    await bob.photograph("receipt");
    // The README's picture.
    await alice.review(bobsAddress, "0.4", "Train tickets");
    await expect(alice.fact("Fee")).toBeVisible();
    await alice.caughtUp();
    await alice.photograph("wallet");
  });

  await test.step("the receipt does not outlive a reorg", async () => {
    await chain.reorg(1, "mempool");
    await expect(receipt).toContainText("Pending−1.25 ZEC");
    await expect(receipt).not.toContainText("Mined");
    await expect(alice.activity.first()).toContainText("Unconfirmed");
    await expect(alice.total).toHaveText("3.74985");
  });

  await test.step("it expires, and Bob has his funds again", async () => {
    await chain.expire(txid);
    await expect(receipt).toContainText("Expired");
    await expect(bob.fact("Spendable")).toHaveText("1.25 ZEC");
    await expect(bob.activity).toHaveText([/^Expired/, /^Received/]);
    await expect(alice.activity).toHaveCount(3);
    await bob.photograph("expired");
  });
});
