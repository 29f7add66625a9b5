/** The scanner, with Chromium's fake camera. */

import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { deriveKeys, paymentUri, qrPng } from "zcash-omr";
import { launchOptions } from "./browser";
import { PHONE, test } from "./demo";
import { readCode, writeFilm } from "./film";
import type { WalletPage } from "./wallet-page";

const FILM = join(tmpdir(), `web-wallet-camera-${String(process.pid)}.y4m`);

test.use({
  launchOptions: launchOptions(
    "--use-fake-device-for-media-stream",
    `--use-file-for-fake-video-capture=${FILM}`,
  ),
});
test.afterAll(() => rmSync(FILM, { force: true }));

test("the camera reads the codes of many addresses from the screen", async ({
  wallet,
  context,
}) => {
  const { page } = wallet;
  await context.grantPermissions(["camera"]);
  await page.evaluate(() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wishes) => {
      const stream = await open(wishes);
      Object.assign(window, { stream });
      return stream;
    };
  });

  for (let index = 0; index < 24; index++) {
    await wallet.press("Receive");
    if (index > 0) await wallet.press("New address");
    const amount = index % 2 ? 50_000_000n : undefined;
    if (amount) await wallet.field("Ask for an amount").fill("0.5");
    await expect(page.locator("figcaption")).toContainText(
      `${await wallet.caption(index)} ${amount ? "asks for 0.5 ZEC" : "any amount"}`,
    );
    await page.getByAltText("QR code").evaluate(async (image: HTMLImageElement) => {
      await image.decode();
      image.scrollIntoView({ block: "center" });
    });
    writeFilm(FILM, await page.screenshot());

    await wallet.press("Send");
    await wallet.press("Scan a code");
    const address = await wallet.address(index);
    await expect(wallet.field("To"), `the wallet of "${wallet.phrase}"`).toHaveValue(
      amount ? await paymentUri({ address, amount }) : address,
    );
    await expect.poll(() => page.evaluate("stream.active")).toBe(false);
  }
});

test("the scanner's library reads the SDK's codes of 300 addresses", async () => {
  const seed = crypto.getRandomValues(new Uint8Array(32));
  const keys = await deriveKeys(seed, { network: "test" });
  for (let index = 0; index < 300; index++) {
    const address = await keys.address(index);
    const text = index % 2 ? await paymentUri({ address, amount: BigInt(index) }) : address;
    expect(await readCode(await qrPng(text))).toBe(text);
  }
});

test.describe("on a small phone", () => {
  test.use({ viewport: PHONE });

  /** The whole message is on the screen, and nothing is drawn over it. */
  async function expectProblem(wallet: WalletPage, text: string): Promise<void> {
    await wallet.press("Send");
    await wallet.press("Scan a code");
    await expect(wallet.alert).toContainText(text);
    await expect(wallet.alert).toBeInViewport({ ratio: 1 });
    await wallet.alert.click({ trial: true });
    await wallet.photograph("scanner");
    await wallet.press("Close");
    await expect(wallet.dialog).toBeHidden();
  }

  test("a denied camera is explained in view", async ({ wallet }) => {
    writeFilm(FILM, await qrPng("hello"));
    await expectProblem(wallet, "You can paste the address instead.");
  });

  test("a code that cannot be paid is explained in view", async ({ wallet, context }) => {
    await context.grantPermissions(["camera"]);
    writeFilm(FILM, await qrPng("t1Hsc1LR8yKnbbe3twRp88p6vFfC5t7DLbs", { scale: 12 }));
    await expectProblem(wallet, "That code cannot be paid. Wrong network");
    await expect(wallet.field("To")).toHaveValue("");
  });
});
