import { expect } from "@playwright/test";
import { test } from "./demo";

// The wallet that the demo's directory lists under this name.
test.use({ seed: "Corner Café".padEnd(40, ".") });

test("a name is looked up and paid, and the detector is sent no name", async ({ wallet, page }) => {
  const bodies: Buffer[] = [];
  page.context().on("request", (request) => {
    if (request.url().includes("/directory/") && request.method() === "POST")
      bodies.push(
        Buffer.concat([Buffer.from(request.url()), request.postDataBuffer() ?? Buffer.of()]),
      );
  });
  const [name, status] = [page.getByLabel("name in the detector"), page.locator("#name-status")];
  await name.fill("<b>nobody</b>");
  await wallet.press("Look up name");
  await expect(status).toHaveText("The directory has no such name.");

  await name.fill("  corner CAFE\u0301 ");
  await name.press("Enter");
  await expect(wallet.recipient).toHaveValue(await wallet.address());
  expect(bodies.map((body) => /nobody|corner/i.test(body.toString("latin1")))).toEqual(
    Array(10).fill(false),
  );

  await name.fill("Corner Café");
  await expect(wallet.recipient).toHaveValue("");
  await wallet.press("Look up name");
  await expect(status).toContainText("Found");
  await wallet.amount.fill("0.5");
  await wallet.press("Send payment");
  await expect(page.locator("#receipt")).toContainText("It has arrived");
  await expect(name).toHaveValue("");
});
