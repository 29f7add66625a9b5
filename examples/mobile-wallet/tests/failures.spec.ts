import { expect } from "@playwright/test";
import sharp from "sharp";
import { attachClues, paymentUri, qrPng } from "zcash-omr";

import { test } from "./phone";
import { relay } from "./servers";

test("a denied camera is explained, and pasting still works", async ({ phone }) => {
  const app = await phone();
  await app.address();
  await app.scan();
  await expect(app.page.getByRole("alert")).toContainText("Camera access was denied");
  await app.shoot("camera-denied");
  await app.press("Paste instead");
  await app.page.getByLabel("Address or payment request").fill("hello");
  await expect(app.page.getByRole("alert")).toContainText("That cannot be paid");
  await app.shoot("not-an-address");
  await app.press("Paste");
  await expect(app.page.getByText("Has a clue key")).toBeVisible();
});

test("a code that is not Zcash is named, and the camera stays on", async ({ phone }, info) => {
  const film = info.outputPath("camera.mjpeg");
  await sharp(await qrPng("https://example.com/menu", { scale: 10 }))
    .resize(640, 480, { fit: "contain", withoutEnlargement: true, background: "#444" })
    .toColourspace("srgb")
    .jpeg()
    .toFile(film);
  const app = await phone({ film });
  await app.scan();
  await expect(app.page.getByRole("alert")).toContainText("That is not a Zcash code");
  await expect(app.page.locator("video")).toBeVisible();
  await app.shoot("not-zcash");
  await app.tab("History");
  await expect(app.page.locator("video")).toHaveCount(0);
});

test("an address without a clue key is paid after a warning, and a scan finds it", async ({
  phone,
}) => {
  const app = await phone({ colorScheme: "dark" });
  const full = await app.address();
  await app.page.getByRole("switch", { name: "Include the clue key" }).click();
  await expect(app.page.getByText("only a scan finds them")).toBeVisible();
  expect((await app.address()).length).toBeLessThan(full.length / 4);
  await app.shoot("receive-no-clue-key");

  await app.tab("Pay");
  await app.press("Paste");
  await expect(app.page.getByRole("alert")).toContainText("No clue key");
  await expect(app.page.getByRole("radio")).toHaveCount(0);
  await expect(app.page.getByText("Fee 0.0001 ZEC, with no clue.")).toBeVisible();
  for (const [amount, complaint] of Object.entries({
    "0.123456789": "at most 8 decimals",
    "1,000": "could mark thousands",
    "0": "above zero",
  })) {
    await app.page.getByLabel("Amount in ZEC").fill(amount);
    await app.press("Pay");
    await expect(app.page.getByRole("alert").last()).toContainText(complaint);
  }
  await app.shoot("pay-no-clue-key");
  await app.page.getByLabel("Amount in ZEC").fill("0,1");
  await app.press("Pay");

  const receipt = app.page.getByTestId("receipt");
  await expect(receipt).toContainText(/Paid 0\.1 ZEC.*with no clue.*Fee 0\.0001 ZEC/);
  const height = /height (\d+)/.exec(await receipt.innerText())?.[1];
  await expect(app.page.getByRole("status")).toHaveText(`Detected through height ${height}`);
  await expect(app.page.getByTestId("total")).toHaveText("0 ZEC");
  await expect(app.page.getByTestId("scanned")).toContainText("Not scanned");

  await app.toggleScan();
  await expect(app.page.getByTestId("scanned")).toHaveText(`Scanned through height ${height}`);
  await expect(app.page.getByTestId("entry")).toHaveText([/^\+0\.1 ZEC/]);
  await expect(app.page.getByTestId("spendable")).toHaveText("0.1 ZEC spendable");
  await app.shoot("scanned");
});

test("while the detector is down, the saved history shows", async ({ phone, demo }) => {
  const detector = await relay(demo.detector);
  try {
    const app = await phone({ detector: detector.url });
    const [address, carrier] = [await app.address(), "shielded" as const];
    async function receive(amount: bigint): Promise<void> {
      const uri = await paymentUri({ address, amount });
      const draft = await demo.rpc<{ pczt: string }>("demo_draft", { uri, carrier });
      const pczt = await attachClues(Buffer.from(draft.pczt, "hex"), [address], { carrier });
      await demo.rpc("demo_sendUnproved", Buffer.from(pczt).toString("hex"));
    }
    await receive(200_000_000n);
    await expect(app.page.getByTestId("total")).toHaveText("2 ZEC");

    detector.setDown(true);
    await receive(1_000_000_000n);
    await app.page.reload();
    await app.tab("History");
    await expect(app.page.getByRole("alert")).toContainText("The detector is not answering");
    await expect(app.page.getByTestId("entry")).toHaveText([/^\+2 ZEC/]);
    await app.shoot("detector-down");

    detector.setDown(false);
    await expect(app.page.getByTestId("entry")).toHaveText([/^\+10 ZEC/, /^\+2 ZEC/]);
    await expect(app.page.getByRole("alert")).toHaveCount(0);
    await app.tab("Servers");
    await app.shoot("servers");
  } finally {
    detector.close();
  }
});
