/** What a user does with the app, and sees in it. */

import { expect, test, type Locator, type Page } from "@playwright/test";
import { deriveKeys, newPhrase, seedFromPhrase } from "zcash-omr";
import type { Chain } from "./demo";

export const PASSWORD = "correct horse";

export class WalletPage {
  readonly status: Locator;
  readonly total: Locator;
  /** Its rows, newest first. */
  readonly activity: Locator;
  readonly alert: Locator;
  readonly dialog: Locator;
  readonly payees: Locator;
  phrase = "";

  constructor(
    readonly page: Page,
    readonly chain: Chain,
  ) {
    this.status = page.locator(".status");
    this.total = page.getByLabel("Total");
    this.activity = this.card("Activity").getByRole("listitem");
    this.alert = page.getByRole("alert");
    this.dialog = page.getByRole("dialog");
    this.payees = page.getByRole("list", { name: "Recipients" }).getByRole("listitem");
  }

  card(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  field(label: string): Locator {
    return this.page.getByLabel(label, { exact: true }).filter({ visible: true });
  }

  /** The value in the row of this name, such as "Fee". */
  fact(name: string): Locator {
    return this.page.locator(`dt:text-is("${name}") + dd`).filter({ visible: true });
  }

  async press(name: string | RegExp): Promise<void> {
    const scope = (await this.dialog.isVisible()) ? this.dialog : this.page;
    await scope.getByRole("button", { name, exact: true }).click();
  }

  async choose(name: string): Promise<void> {
    const radio = this.page.getByRole("radio", { name });
    await radio.click();
    await expect(radio).toBeChecked();
  }

  /** The address with every receiver that the SDK gives for this wallet's phrase, after `skipped` others. */
  async address(skipped = 0): Promise<string> {
    return (await this.find(skipped)).address;
  }

  /** How the caption of that address's code starts. */
  async caption(skipped: number): Promise<string> {
    return `Address #${String((await this.find(skipped)).index)} ·`;
  }

  private async find(skipped: number): Promise<{ index: bigint; address: string }> {
    const keys = await deriveKeys(await seedFromPhrase(this.phrase), { network: "regtest" });
    let found = await keys.findAddress();
    for (let count = 0; count < skipped; count++) found = await keys.findAddress(found.index + 1n);
    keys.dispose();
    return found;
  }

  /** Presses a Copy button, and gives what it copied. */
  async copied(what: string): Promise<string> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press(`Copy ${what}`);
    const read = () => this.page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(read).not.toBe("");
    return read();
  }

  async restoreNew(): Promise<this> {
    await this.restore(await newPhrase(), await this.chain.rpc("getblockcount"));
    await this.caughtUp();
    return this;
  }

  /** The birthday is a height, or a day such as "2026-12-31". */
  async restore(phrase: string, birthday: number | string): Promise<void> {
    this.phrase = phrase;
    await this.press("Restore a wallet");
    await this.press("Continue");
    await this.field("Recovery phrase").fill(phrase);
    if (typeof birthday === "number") await this.choose("By block");
    await this.field(typeof birthday === "number" ? "Block height" : "Date").fill(String(birthday));
    await this.press("Continue");
    await this.setPassword();
  }

  async setPassword(): Promise<void> {
    await this.field("Password again").fill(PASSWORD);
    await this.field("Password").fill(PASSWORD);
    await this.press("Open the wallet");
  }

  async unlock(password = PASSWORD): Promise<void> {
    await expect(this.page.getByRole("heading", { name: "Welcome back" })).toBeVisible();
    await this.field("Password").fill(password);
    await this.press("Unlock");
  }

  async restart(): Promise<void> {
    await this.page.reload();
    await this.unlock();
  }

  /** Waits until the wallet has scanned the chain's tip. */
  async caughtUp(): Promise<void> {
    const tip: number = await this.chain.rpc("getblockcount");
    await expect(this.page.locator('[role="group"][aria-label="Scan"] span')).toHaveText(
      `Block ${tip.toLocaleString("en-US")}`,
    );
    await expect(this.status).toHaveText("Up to date");
  }

  async fund(amount: bigint, memo?: string): Promise<void> {
    await this.chain.pay(await this.address(), amount, { memo });
    await this.caughtUp();
  }

  /** Fills in the form, and asks for its review. */
  async review(to: string, amount?: string, memo?: string): Promise<void> {
    await this.press("Send");
    await this.field("To").fill(to);
    await expect(this.payees.first()).toBeVisible();
    if (amount === "max") await this.press("Max");
    else if (amount) await this.field("Amount").fill(amount);
    if (memo) await this.field("Memo").fill(memo);
    await this.press("Review");
  }

  async confirm(password = PASSWORD): Promise<void> {
    await this.card("Review").getByLabel("Password").fill(password);
    await this.press(/^Send [\d.]+ ZEC$/);
  }

  /** Leaves pictures in the test's results, at a desktop's width and a phone's. Neither may overflow. */
  async photograph(name: string): Promise<void> {
    const usual = this.page.viewportSize();
    for (const size of [
      { width: 375, height: 667 },
      { width: 1160, height: 800 },
    ]) {
      await this.page.setViewportSize(size);
      await this.page.mouse.move(0, 0);
      const path = test.info().outputPath(`${name}-${String(size.width)}.png`);
      await this.page.screenshot({ path, fullPage: true });
      expect(await this.page.evaluate(() => document.documentElement.scrollWidth)).toBe(size.width);
    }
    if (usual) await this.page.setViewportSize(usual);
  }
}
