/** The app of docs/guides/phone.md, as `set-up.mjs` wrote it out, on the packed packages. */

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, jest, test } from "@jest/globals";
import { act, fireEvent, render, screen } from "@testing-library/react-native";
import type { ComponentType } from "react";
import { openWallet } from "zcash-omr";

import { sharedMap } from "../../../sdk-bridge/ts/locks.js";
import { controlAppState, DETECTOR, newKeys, rpc, until } from "./support.js";

const PROJECT = process.env.PHONE_GUIDE as string;
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const GUIDE = read(__dirname, "../../../docs/guides/phone.md");

const mockPhone = {
  App: undefined as ComponentType | undefined,
  secrets: new Map<string, string>(),
  isLocked: false,
  sqlite: new Map<string, string>(),
  showCamera: undefined as ((code: { data: string }) => void) | undefined,
};

jest.mock("expo", () => ({ registerRootComponent: (App: ComponentType) => (mockPhone.App = App) }));
jest.mock("expo-secure-store", () => ({
  async getItemAsync(key: string) {
    if (mockPhone.isLocked) throw new Error("The Keychain is locked.");
    return mockPhone.secrets.get(key) ?? null;
  },
  setItemAsync: async (key: string, value: string) => mockPhone.secrets.set(key, value),
}));
jest.mock("expo-sqlite/kv-store", () => ({
  getItem: async (key: string) => mockPhone.sqlite.get(key) ?? null,
  setItem: async (key: string, value: string) => mockPhone.sqlite.set(key, value),
  removeItem: async (key: string) => mockPhone.sqlite.delete(key),
}));
jest.mock("expo-camera", () => ({
  useCameraPermissions: () => [{ granted: true, status: "granted" }],
  CameraView({ onBarcodeScanned }: { onBarcodeScanned: typeof mockPhone.showCamera }) {
    mockPhone.showCamera = onBarcodeScanned;
    return null;
  },
}));

const press = (name: string) => fireEvent.press(screen.getByRole("button", { name }));
const type = (label: string, text: string) =>
  fireEvent.changeText(screen.getByLabelText(label), text);

/** Waits for a text. It gives up before the test does, so that the failure shows the screen. */
async function see(text: string | RegExp, patienceMs = 60_000): Promise<string> {
  const deadline = Date.now() + patienceMs;
  await until(() => screen.queryByText(text) ?? Date.now() > deadline);
  return screen.getByText(text).props.children;
}

async function seeAsQuoted(...lines: string[]) {
  for (const line of lines) {
    expect(GUIDE).toContain(line);
    await see(line);
  }
}

async function launch() {
  jest.requireActual(join(PROJECT, "index.ts"));
  const App = mockPhone.App as ComponentType;
  return render(<App />);
}

async function detectorCatchesUp() {
  const height = await rpc<number>("getblockcount");
  await until(
    async () => (await (await fetch(`${DETECTOR}/v1/status`)).json()).tip_height >= height,
  );
}

test("the guide's project type-checks, and names the versions that it is tested with", () => {
  const tsc = spawnSync(join(PROJECT, "node_modules/.bin/tsc"), { cwd: PROJECT, encoding: "utf8" });
  expect([tsc.stdout, tsc.status]).toEqual(["", 0]);

  const { dependencies, devDependencies } = JSON.parse(read(PROJECT, "package.json"));
  const example = join(__dirname, "../../../examples/mobile-wallet");
  expect(JSON.parse(read(example, "package.json"))).toMatchObject({
    dependencies,
    devDependencies,
  });
  const { plugins } = JSON.parse(read(PROJECT, "app.json")).expo;
  expect(JSON.parse(read(example, "app.json")).expo.plugins).toEqual(
    expect.arrayContaining(plugins),
  );
});

test("the guide's app receives, scans a code, sends, restarts and is restored", async () => {
  const system = controlAppState("active");
  async function returnToApp() {
    await detectorCatchesUp();
    await system.become("background");
    await system.become("active");
  }

  let app = await launch();
  await see("Create a new wallet");
  await press("Create a new wallet");
  const phrase = await see(/^([a-z]+ ){23}[a-z]+$/);
  await press("I have written them down");
  await type("Recovery phrase", `${phrase} zoo`);
  await press("Open the wallet");
  await see(/not the words/);
  await type("Recovery phrase", phrase);
  await press("Open the wallet");
  const address = await see(/^uregtest1\w{1000,}$/);
  await see("Synced");
  screen.getByRole("img", { name: "QR code of a Zcash address" });

  await rpc("demo_pay", { address, amount: 100_000_000, memo: "Welcome" });
  await returnToApp();
  await seeAsQuoted(
    "1 ZEC, of which 1 ZEC can be spent",
    "Received 1 ZEC (mined)",
    "Memo: Welcome",
  );

  const keys = await newKeys();
  const birthday = await rpc<number>("getblockcount");
  const payee = await keys.defaultAddress();
  await press("Scan a code");
  await act(() => mockPhone.showCamera?.({ data: "a poster" }));
  await see(/not a Zcash/i);
  await act(() => mockPhone.showCamera?.({ data: payee }));
  await see("Scan a code");
  await type("ZEC, unless the request has an amount", "0.25");
  await type("Memo, unless the request has one", "Lunch");
  await press("Review");
  await see(`Pay 0.25 ZEC to ${payee}`);
  await seeAsQuoted(
    "The fee is 0.00015 ZEC, which makes 0.25015 ZEC in all.",
    "Everyone will see that the transaction has 3 actions, which is more than usual.",
  );
  await press("Send");
  await see(/under way/, 240_000);
  await returnToApp();
  await see("Sent 0.25015 ZEC (mined)");

  const recipient = await openWallet({ keys, birthday, detector: DETECTOR });
  expect((await recipient.sync()).payments).toMatchObject([{ amount: 25_000_000n, memo: "Lunch" }]);
  await recipient.close();

  await app.unmount();
  mockPhone.isLocked = true;
  app = await launch();
  await see("The Keychain is locked.");
  await app.unmount();
  mockPhone.isLocked = false;

  // In the background nothing syncs, so this history is the saved one.
  await system.become("background");
  app = await launch();
  await see("Sent 0.25015 ZEC (mined)");
  await app.unmount();
  await system.become("active");

  // A new phone, once the last wallet has made its final save.
  await until(() => sharedMap("locks").size === 0);
  mockPhone.secrets.clear();
  mockPhone.sqlite.clear();
  await launch();
  await see("Recovery phrase");
  await type("Recovery phrase", phrase);
  await type("A date before its first payment", "2024-01-01");
  await press("Open the wallet");
  await see("0.74985 ZEC, of which 0.74985 ZEC can be spent");
  await see("Memo: Welcome");
});
