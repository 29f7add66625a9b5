/** The app's web build in a phone-sized Chromium, against a demo chain and a detector of the test's own. */

import { writeFile } from "node:fs/promises";

import { chromium, test as base, expect, type Locator, type Page } from "@playwright/test";
import sharp from "sharp";
import { deriveKeys, newPhrase, seedFromPhrase, type Network } from "zcash-omr";

import { demoChain } from "../../../tests/support/chain.mjs";
import { startServices } from "../../../tests/support/services.mjs";
import { serveFolder } from "./servers";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The smallest phone that the app is made for. */
const SCREEN = { width: 375, height: 667 };
const DESKTOP = { width: 1280, height: 900 };
const FILM = { width: 960, height: 720 };

export const ZEC = 100_000_000n;

type Demo = ReturnType<typeof demoChain> & { chain: string; detector: string };

interface PhoneOptions {
  detector?: string;
  lightwalletd?: string;
  colorScheme?: "dark";
  /** What the app finds in its stores. */
  stored?: Record<string, string>;
}

export async function addressOf(phrase: string, network: Network = "regtest"): Promise<string> {
  const keys = await deriveKeys(await seedFromPhrase(phrase), { network });
  return keys.defaultAddress();
}

export class Phone {
  constructor(
    readonly page: Page,
    private readonly servers: { chain: string; detector: string; lightwalletd?: string },
  ) {}

  button = (name: string | RegExp): Locator => this.page.getByRole("button", { name, exact: true });
  field = (name: string): Locator => this.page.getByRole("textbox", { name, exact: true });
  fact = (name: string): Locator => this.page.getByRole("group", { name, exact: true });
  part = (id: string): Locator => this.page.getByTestId(id);

  get alert(): Locator {
    return this.page.getByRole("alert");
  }

  get status(): Locator {
    return this.page.getByRole("status");
  }

  async press(...names: (string | RegExp)[]): Promise<void> {
    for (const name of names) await this.button(name).click();
  }

  choose(name: string): Promise<void> {
    return this.page.getByRole("radio", { name }).click();
  }

  async connect(other: Partial<Phone["servers"]> = {}): Promise<void> {
    const { chain, detector, lightwalletd = "" } = { ...this.servers, ...other };
    await this.field("Demo chain URL").fill(chain);
    await this.field("Detector URL").fill(detector);
    await this.field("Light-wallet server URL (optional)").fill(lightwalletd);
    await this.press("Connect");
  }

  /** From the first screen to the home screen. */
  async restore(phrase: string, birthday = ""): Promise<void> {
    await this.press("Restore a wallet");
    await this.connect();
    await this.field("Recovery phrase").fill(phrase);
    await this.field("Birthday (optional)").fill(birthday);
    await this.press("Restore");
    await expect(this.part("total")).toContainText("ZEC");
  }

  async erase(): Promise<void> {
    await expect(this.button("Erase")).toBeDisabled();
    await this.field("Type “erase” to go on").fill("erase");
    await this.press("Erase");
    await expect(this.button("Create a wallet")).toBeVisible();
  }

  /** Waits for a final balance, all of it spendable. */
  async holds(zec: string): Promise<void> {
    await expect(this.part("spendable")).toHaveText(`${zec} ZEC spendable`);
    await expect(this.part("total")).toHaveText(`${zec} ZEC`);
  }

  /** On the Receive screen. */
  async copy(): Promise<string> {
    await this.press(/^Cop(y|ied)$/);
    await expect(this.button("Copied")).toBeVisible();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  photographCode(): Promise<Buffer> {
    return this.page.getByRole("img", { name: "QR code" }).screenshot();
  }

  /** Keeps a screenshot in test-results/screens, and if asked one from a desktop too. */
  async shoot(name: string, also?: "desktop"): Promise<void> {
    const path = `${test.info().project.outputDir}/screens/${name}`;
    await this.page.screenshot({ path: `${path}.png` });
    if (!also) return;
    await this.page.setViewportSize(DESKTOP);
    await this.page.screenshot({ path: `${path}-desktop.png`, scale: "css" });
    await this.page.setViewportSize(SCREEN);
  }
}

interface Fixtures {
  /** Without one, the browser denies the camera. */
  hasCamera: boolean;
  /** Holds a picture before the camera, from the next time that it starts. */
  film: (picture: Uint8Array) => Promise<void>;
  demo: Demo;
  /** Starts the app. */
  phone: (options?: PhoneOptions) => Promise<Phone>;
  /** Starts the app, and gives it a wallet from a phrase that no run has had. */
  user: (options?: PhoneOptions) => Promise<{ app: Phone; address: string }>;
}

/** Every test also fails on an uncaught error, or on a request to anything but its servers. */
export const test = base.extend<Fixtures>({
  hasCamera: [false, { option: true }],

  // The film is lossless. Chromium decodes Motion JPEG with a fast transform that overflows on sharp
  // black and white, which spoils some addresses' codes as no camera would.
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  film: ({}, use, info) =>
    use(async (picture) => {
      const luma = await sharp(picture)
        .resize({ ...FILM, fit: "contain", background: "#444" })
        .removeAlpha()
        .greyscale()
        .raw()
        .toBuffer();
      const head = `YUV4MPEG2 W${FILM.width} H${FILM.height} F10:1 Ip A1:1 C420jpeg\nFRAME\n`;
      await writeFile(info.outputPath("film.y4m"), [
        head,
        luma,
        Buffer.alloc(luma.length / 2, 128),
      ]);
    }),

  // eslint-disable-next-line no-empty-pattern -- As above.
  demo: async ({}, use) => {
    const services = await startServices();
    try {
      const chain = demoChain(services);
      await chain.mine();
      await use({ ...chain, chain: services.rpcUrl, detector: services.detectorUrl });
    } finally {
      await services.stop();
    }
  },

  phone: async ({ demo, hasCamera, film }, use, info) => {
    const build = process.env.WEB_BUILD;
    if (!build) throw new Error("WEB_BUILD is not set: run scripts/test-mobile-app.sh");
    const site = await serveFolder(build);
    // Chromium has a camera only if its film is there from the start.
    const blank = { ...FILM, channels: 3, background: "#444" } as const;
    if (hasCamera) await film(await sharp({ create: blank }).png().toBuffer());
    const camera = hasCamera
      ? [
          "--use-fake-ui-for-media-stream",
          `--use-file-for-fake-video-capture=${info.outputPath("film.y4m")}`,
        ]
      : ["--use-fake-ui-for-media-stream=deny"];
    const browser = await chromium.launch({
      executablePath: process.env.CHROMIUM,
      args: [...OFFLINE, "--use-fake-device-for-media-stream", ...camera],
    });
    const problems: string[] = [];

    await use(async ({ detector = demo.detector, lightwalletd, colorScheme, stored = {} } = {}) => {
      const localStorage = Object.entries(stored).map(([name, value]) => ({ name, value }));
      const context = await browser.newContext({
        viewport: SCREEN,
        deviceScaleFactor: 2,
        colorScheme,
        permissions: ["clipboard-read", "clipboard-write", ...(hasCamera ? ["camera"] : [])],
        storageState: { cookies: [], origins: [{ origin: site.url, localStorage }] },
      });
      context.on("weberror", (thrown) => problems.push(thrown.error().message));
      const known = [site.url, demo.chain, demo.detector, detector, lightwalletd];
      await context.route(
        (url) => !known.includes(url.origin),
        (route) => {
          problems.push(route.request().url());
          return route.abort();
        },
      );
      const page = await context.newPage();
      await page.goto(site.url);
      return new Phone(page, { chain: demo.chain, detector, lightwalletd });
    });
    await browser.close();
    site.close();
    expect(problems).toEqual([]);
  },

  user: ({ phone }, use) =>
    use(async (options) => {
      const [app, phrase] = [await phone(options), await newPhrase()];
      // A failure that depends on the keys can be repeated from the report.
      await test.info().attach("phrase", { body: phrase });
      await app.restore(phrase);
      return { app, address: await addressOf(phrase) };
    }),
});
