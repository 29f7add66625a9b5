import { expect } from "@playwright/test";
import sharp from "sharp";

import { test } from "./phone";

test("one phone scans another's code and pays it, by each carrier", async ({ phone }, info) => {
  const payee = await phone();
  await expect(payee.page.getByRole("status")).toHaveText(/^Scanned through height \d+$/);
  await payee.shoot("receive");
  const address = await payee.address();
  const film = info.outputPath("camera.mjpeg");
  await sharp(await payee.page.getByRole("img", { name: "QR code" }).screenshot())
    .resize(460)
    .extend({ top: 10, bottom: 10, left: 90, right: 90, background: "#444" })
    .jpeg({ quality: 90 })
    .toFile(film);
  await payee.tab("History");
  await expect(payee.page.getByText("No payments found yet")).toBeVisible();

  const payer = await phone({ film });
  const orders = [
    { carrier: "Shielded", amount: "1.25", memo: "<b>Lunch</b> at the café", fee: "0.00015" },
    { carrier: "OP_RETURN", amount: "0.5", memo: "Train tickets", fee: "0.00105" },
  ];
  for (const { carrier, amount, memo, fee } of orders) {
    await payer.scan();
    await expect(payer.page.getByText("Has a clue key")).toBeVisible();
    await expect(payer.page.getByText(address.slice(-16)).filter({ visible: true })).toBeVisible();
    await expect(payer.page.locator("video")).toHaveCount(0);
    await expect(payer.page.getByText("helper builds, proves and signs")).toBeVisible();
    await payer.page.getByLabel("Amount in ZEC").fill(amount);
    await payer.page.getByLabel("Memo").fill(memo);
    const choice = payer.page.getByRole("radio", { name: carrier });
    await choice.click();
    await expect(choice).toContainText(`Fee ${fee} ZEC`);
    await payer.shoot(`pay-${carrier}`);
    await payer.press("Pay");

    const receipt = payer.page.getByTestId("receipt");
    await expect(receipt).toContainText(`Paid ${amount} ZEC`);
    await expect(receipt).toContainText(`Fee ${fee} ZEC`);
    const height = /height (\d+), with a clue/.exec(await receipt.innerText())?.[1];
    await payer.shoot("receipt");
    await payer.press("Done");

    const newest = payee.page.getByTestId("entry").first();
    await expect(newest).toContainText(`+${amount} ZEC${memo}Height ${height} `);
    await expect(payee.page.getByRole("status")).toHaveText(`Scanned through height ${height}`);
  }
  await payee.shoot("history");
  await expect(payer.page.getByTestId("total")).toHaveText("0 ZEC");

  await payee.page.reload();
  await expect(payee.page.getByTestId("total")).toHaveText("1.75 ZEC");
  await expect(payee.page.getByTestId("spendable")).toHaveText("1.75 ZEC spendable");
  expect(await payee.address()).toBe(address);
});
