import { expect } from "@playwright/test";
import { paymentUri } from "zcash-omr";
import { demoUrl, payUnproved, payWithoutClues, rpc, test, WalletPage } from "./demo";

test("a hostile memo and label stay text, and do not widen the page", async ({ wallet, page }) => {
  const hostile = `<img src=x onerror="document.title='owned'"><script>alert(1)</script>\u202e${"W".repeat(400)}`;
  await page.setViewportSize({ width: 360, height: 740 });
  const address = await wallet.address();
  await payUnproved(address, 1n, hostile);
  await wallet.recipient.fill(await paymentUri({ address, label: hostile }));

  await expect(page.locator("bdi")).toHaveText([hostile, hostile]);
  await expect(page.locator("bdi *")).toHaveCount(0);
  await expect(page).toHaveTitle(/^Oblivious wallet/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a reload keeps the wallet, which rides out a detector that is down", async ({
  wallet,
  page,
  context,
}) => {
  const first = await wallet.address();
  await payUnproved(first, 50_000_000n, "Before");
  await wallet.press("New address");
  await expect(page.locator("#address")).not.toHaveText(first);
  const second = await wallet.address();
  await wallet.caughtUp();

  // With no detector, what shows after the reload can only have come from storage.
  await context.route(`${demoUrl("DETECTOR")}/**`, (route) => route.abort("connectionrefused"));
  await page.reload();
  await expect(page.locator("#trouble")).toContainText("The detector is not answering");
  await expect(wallet.history).toHaveText([/Before/]);
  await wallet.caughtUp();
  expect(await wallet.address()).toBe(second);

  await payUnproved(second, 25_000_000n, "After");
  await context.unrouteAll();
  await expect(wallet.history).toHaveText([/After/, /Before/]);
  await expect(page.locator("#total")).toHaveText("0.75");
  await expect(page.locator("#trouble")).toBeHidden();
});

test("the switch takes the clue key out of the address, and is remembered", async ({
  wallet,
  page,
}) => {
  const withKey = await wallet.address();
  expect(withKey.length).toBeGreaterThan(1000);
  await wallet.clueKey.uncheck();
  await expect(page.locator("#address")).toHaveText(/^uregtest1\w{1,300}$/);
  await page.reload();
  await expect(page.locator("#address")).toHaveText(/^uregtest1\w{1,300}$/);
  await wallet.clueKey.check();
  await expect(page.locator("#address")).toHaveText(withKey);
});

test("the requests listed are those that the browser made", async ({ wallet, page, context }) => {
  await wallet.caughtUp();
  const seen: string[] = [];
  context.on("request", (request) => {
    if (request.url().startsWith(demoUrl("DETECTOR"))) {
      seen.push(`${request.method()} ${request.url().slice(demoUrl("DETECTOR").length)}`);
    }
  });
  await rpc("demo_mineSynthetic", 10);
  await wallet.caughtUp();

  const search = page.locator("#rounds details").first();
  const listed = await search.locator("code").allTextContents();
  expect(listed.join("\n")).toMatch(/^POST \/v1\/digest[^]*^POST \/v1\/fetch/m);
  expect(seen.join("\n")).toContain(listed.slice(1).join("\n"));
  await expect(search.getByRole("row", { name: "digest" })).toContainText(/4\d\d\.\d kB/);
  await expect(search).toContainText(/Compact blocks, to scan.*full batch of memos/);
  // A request with no explanation would be listed by its route's name.
  await expect(search.getByRole("cell", { name: /^[\w-]+ ?(GET|POST) / })).toHaveCount(0);
});

test("an unknown memo differs from none, and is downloaded when asked", async ({
  wallet,
  page,
  context,
}) => {
  await wallet.caughtUp();
  const [detector, address] = [`${demoUrl("DETECTOR")}/**`, await wallet.address()];
  await context.route(detector, (route) => route.abort("connectionrefused"));
  await expect(page.locator("#trouble")).toContainText("The detector is not answering");
  // A private fetch holds 128 memos, of the largest payments.
  await payWithoutClues(address, [{ amount: 1n, memo: "Smallest" }]);
  const height = await payWithoutClues(
    address,
    Array.from({ length: 128 }, () => ({ amount: 2n })),
  );
  await expect
    .poll(async () => (await fetch(`${demoUrl("DETECTOR")}/v1/status`)).json())
    .toMatchObject({ tip_height: height });
  await context.unrouteAll();

  await expect(wallet.history.last()).toHaveText(/^\+0\.00000001 ZECMemo unknownHeight/);
  await expect(wallet.history.first()).toHaveText(/^\+[\d.]+ ZECHeight/);
  await expect(wallet.spendable).toHaveText("0.00000257 ZEC spendable");
  await page.screenshot({ path: test.info().outputPath("unknown-memo.png"), fullPage: true });
  await wallet.press("Download the memos");
  await expect(wallet.history.last()).toHaveText(/^\+0\.00000001 ZECSmallestHeight/);
  await expect(page.locator("#gaps")).toBeHidden();
});

test("a reorg takes a payment off the list", async ({ wallet, page }) => {
  const height = await payUnproved(await wallet.address(), 1n, "Fleeting");
  await expect(wallet.history).toHaveCount(1);
  // Until it is scanned a payment has raised no event, and its loss would raise none.
  await wallet.caughtUp();
  await rpc("invalidateblock", await rpc("getblockhash", height));
  await rpc("generate", 2);
  await expect(wallet.history).toHaveCount(0);
  await expect(page.locator("#total")).toHaveText("0");
  await expect(page.locator("#chain-notice")).toContainText("reorganised");
});

test("a second tab waits for the first to close", async ({ wallet, page, context }) => {
  await wallet.caughtUp();
  const second = await new WalletPage(await context.newPage()).open();
  await expect(second.status).toHaveText("Open in another tab");
  await expect(second.page.locator("#trouble")).toContainText("Close that one");
  await page.close();
  await second.caughtUp();
});
