import { expect } from "@playwright/test";
import sharp from "sharp";
import { attachClues, paymentUri, qrPng } from "zcash-omr";

import { startServices } from "../../../tests/support/services.mjs";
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

test("an address without a clue key is paid after a warning, and the payment arrives", async ({
  phone,
}) => {
  const app = await phone({ colorScheme: "dark" });
  const full = await app.address();
  await app.page.getByRole("switch", { name: "Include the clue key" }).click();
  await expect(app.page.getByText("They still arrive")).toBeVisible();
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
  await expect(app.page.getByRole("status")).toHaveText(`Scanned through height ${height}`);
  await app.tab("History");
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

test("a second tab waits for the first to close", async ({ phone, demo }) => {
  const { page } = await phone();
  await expect(page.getByRole("status")).toHaveText(/^Scanned through/);
  const second = await page.context().newPage();
  await second.goto(demo.page);
  await expect(second.getByRole("alert")).toContainText("open in another tab");
  await page.close();
  await expect(second.getByRole("status")).toHaveText(/^Scanned through/);
  await expect(second.getByRole("alert")).toHaveCount(0);
});

test("a second operator is used, and named when it is down", async ({ phone, demo }) => {
  // A detector serves a light-wallet server's calls too.
  const lightwalletd = await relay(demo.detector);
  try {
    const { page } = await phone({ lightwalletd: lightwalletd.url });
    await expect(page.getByTestId("spendable")).toHaveText("0 ZEC spendable");
    lightwalletd.setDown(true);
    await expect(page.getByRole("alert")).toContainText("The light-wallet server is not answering");
  } finally {
    lightwalletd.close();
  }
});

test("another chain erases nothing until the user says so", async ({ phone, demo }) => {
  const [other, detector] = [await startServices(), await relay(demo.detector)];
  try {
    const app = await phone({ detector: detector.url });
    await demo.rpc("demo_fund", await app.address(), 100_000_000);
    await expect(app.page.getByTestId("total")).toHaveText("1 ZEC");

    const blocks = (await demo.rpc<number>("getblockcount")) + 1;
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "generate", params: [blocks] });
    await fetch(other.rpcUrl, { method: "POST", body });
    detector.leadTo(other.detectorUrl);
    await expect(app.page.getByRole("button", { name: "Forget the old chain" })).toBeVisible();
    await expect(app.page.getByTestId("total")).toHaveText("1 ZEC");
    await app.press("Forget the old chain");
    await expect(app.page.getByTestId("spendable")).toHaveText("0 ZEC spendable");
  } finally {
    detector.close();
    await other.stop();
  }
});
