/** The app's web build in a phone-sized Chromium, against a real demo chain and detector. */

import { chromium, test as base, expect, type Browser, type Page } from "@playwright/test";

import { startServices } from "../../../tests/support/services.mjs";
import { serveFolder } from "./servers";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

interface Demo {
  page: string;
  chain: string;
  detector: string;
  rpc<T>(method: string, ...params: unknown[]): Promise<T>;
}

interface PhoneOptions {
  /** What the camera sees: a JPEG, which is a whole Motion JPEG film. Without it, it is denied. */
  film?: string;
  detector?: string;
  lightwalletd?: string;
  colorScheme?: "dark";
  /** In hex. Without it, the app makes its own. */
  seed?: string;
}

export class Phone {
  constructor(readonly page: Page) {}

  press(name: string): Promise<void> {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  tab(name: string): Promise<void> {
    return this.page.getByRole("tab", { name }).click();
  }

  async address(): Promise<string> {
    await this.press("Copy address");
    await expect(this.page.getByRole("button", { name: "Copied" })).toBeVisible();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async scan(): Promise<void> {
    await this.tab("Pay");
    await this.press("Scan a code");
  }

  /** Keeps a screenshot in test-results/screens. */
  async shoot(name: string): Promise<void> {
    await this.page.screenshot({ path: `${test.info().project.outputDir}/screens/${name}.png` });
  }
}

/** Every test also fails on an uncaught error, or on a request to anything but its servers. */
export const test = base.extend<
  { phone: (options?: PhoneOptions) => Promise<Phone> },
  { demo: Demo }
>({
  demo: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
    async ({}, use) => {
      const build = process.env.WEB_BUILD;
      if (!build) throw new Error("WEB_BUILD is not set: run scripts/test-mobile-app.sh");
      const services = await startServices();
      const site = await serveFolder(build);
      async function rpc<T>(method: string, ...params: unknown[]): Promise<T> {
        const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
        const reply = await (await fetch(services.rpcUrl, { method: "POST", body })).json();
        if (reply.error) throw new Error(reply.error.message);
        return reply.result;
      }
      try {
        await rpc("demo_mineSynthetic", 660);
        await use({ page: site.url, chain: services.rpcUrl, detector: services.detectorUrl, rpc });
      } finally {
        site.close();
        await services.stop();
      }
    },
    { scope: "worker" },
  ],

  phone: async ({ demo }, use) => {
    const browsers: Browser[] = [];
    const problems: string[] = [];
    await use(async ({ film, detector = demo.detector, lightwalletd, colorScheme, seed } = {}) => {
      const camera = film
        ? ["--use-fake-ui-for-media-stream", `--use-file-for-fake-video-capture=${film}`]
        : ["--use-fake-ui-for-media-stream=deny"];
      const browser = await chromium.launch({
        executablePath: process.env.CHROMIUM,
        args: [...OFFLINE, "--use-fake-device-for-media-stream", ...camera],
      });
      browsers.push(browser);
      const context = await browser.newContext({
        viewport: { width: 390, height: 844 },
        deviceScaleFactor: 2,
        colorScheme,
        permissions: ["clipboard-read", "clipboard-write", ...(film ? ["camera"] : [])],
      });
      const page = await context.newPage();
      context.on("weberror", (thrown) => problems.push(thrown.error().message));
      await context.route(
        (url) => ![demo.page, demo.chain, detector, lightwalletd].includes(url.origin),
        (route) => {
          problems.push(route.request().url());
          return route.abort();
        },
      );
      if (seed) await page.addInitScript((hex) => localStorage.setItem("seed", hex), seed);
      await page.goto(demo.page);
      await page.getByLabel("Demo chain").fill(demo.chain);
      await page.getByLabel("Detector").fill(detector);
      if (lightwalletd) await page.getByLabel("Light-wallet server").fill(lightwalletd);
      const phone = new Phone(page);
      await phone.press("Connect");
      await expect(page.getByRole("img", { name: "QR code" })).toBeVisible();
      return phone;
    });
    for (const browser of browsers) await browser.close();
    expect(problems).toEqual([]);
  },
});
