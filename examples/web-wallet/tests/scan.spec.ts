import { chromium, expect, type Page } from "@playwright/test";
import { launchOptions } from "./browser";
import { test, WalletPage } from "./demo";

/** Opens the scanner in another Chromium, whose fake camera these flags set up. */
async function withScanner(
  flags: string[],
  check: (payer: WalletPage, page: Page) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch(
    launchOptions("--use-fake-device-for-media-stream", ...flags),
  );
  try {
    const payer = await new WalletPage(await browser.newPage()).open();
    await payer.press("Scan a QR code");
    await check(payer, payer.page);
  } finally {
    await browser.close();
  }
}

// The film is one frame, so a fixed code keeps the result the same in every run.
test.use({ seed: "A wallet whose code is always the same" });

test("one wallet's camera reads the code on another's screen", async ({ wallet, page }, info) => {
  const qr = page.locator("#qr");
  const address = await wallet.address();
  await page.getByText("Ask for an amount").click();
  await page.getByLabel("Requested ZEC").fill("0.5");
  await page.getByLabel("Requested memo").fill("Table 4");
  // This waits for the last edit to be drawn.
  await wallet.press("Use my address");
  await expect(wallet.memo).toHaveValue("Table 4");
  await qr.scrollIntoViewIfNeeded();
  // One JPEG is a whole Motion JPEG film.
  const film = info.outputPath("camera.mjpeg");
  await page.screenshot({ path: film, type: "jpeg", quality: 90 });

  const flags = ["--use-fake-ui-for-media-stream", `--use-file-for-fake-video-capture=${film}`];
  await withScanner(flags, async (payer, payerPage) => {
    await expect(payer.recipient).toHaveValue(new RegExp(`^zcash:${address}\\?`));
    await expect(payer.amount).toHaveValue("0.5");
    await expect(payer.memo).toHaveValue("Table 4");
    await expect(payerPage.getByRole("dialog")).toBeHidden();
    const filming = await payerPage
      .locator("#camera")
      .evaluate((video: HTMLVideoElement) => (video.srcObject as MediaStream).active);
    expect(filming).toBe(false);
  });
});

test("a denied camera is explained", async () => {
  await withScanner(["--use-fake-ui-for-media-stream=deny"], async (payer, page) => {
    await expect(page.getByRole("dialog")).toContainText("Camera access was denied");
    await payer.press("Close");
    await expect(page.getByRole("dialog")).toBeHidden();
  });
});
