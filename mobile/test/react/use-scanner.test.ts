import { beforeAll, expect, jest, test } from "@jest/globals";
import { act, renderHook } from "@testing-library/react-native";
import { StrictMode } from "react";
import { parsePayment, paymentUri, removeClueKey, type Network } from "zcash-omr";

import { useScanner, type ScanFrame, type ScannerOptions } from "../../ts/react/index.js";
import { newKeys } from "./support.js";

const WEBSITE = "https://example.com/menu";
let address: string;

beforeAll(async () => {
  address = await (await newKeys()).address();
});

async function mount(network: Network = "regtest") {
  const parse = jest.fn((text: string) => parsePayment(text, { network }));
  const onRequest = jest.fn<ScannerOptions["onRequest"]>();
  const hook = await renderHook(
    (permission?: string) => useScanner({ parse, onRequest, permission }),
    { wrapper: StrictMode },
  );
  const parsed = () => Promise.allSettled(parse.mock.results.map(({ value }) => value));
  const show = (...frames: ScanFrame[]) =>
    act(async () => {
      for (const frame of frames) hook.result.current.onFrame(frame);
      await parsed();
    });
  return { ...hook, parse, onRequest, parsed, show };
}

test.each<[string, (text: string) => ScanFrame]>([
  ["plain text", (text) => text],
  ["expo-camera", (data) => ({ type: "qr", data })],
  ["vision-camera", (value) => [{ value: undefined }, { type: "qr", value }]],
  ["BarcodeDetector", (rawValue) => [{ rawValue }]],
  ["camera-kit", (codeStringValue) => ({ nativeEvent: { codeStringValue } })],
])("reads a frame from %s", async (_library, frame) => {
  const { show, onRequest, result } = await mount();
  const uri = await paymentUri({ address, amount: 5n, memo: "tea" });
  await show(frame(uri));
  const payment = { address, amount: 5n, memo: "tea", clueKey: expect.anything() };
  expect(onRequest.mock.calls).toMatchObject([[{ payments: [payment] }, uri]]);
  expect(result.current.error).toBeNull();
});

test("a stream of frames gives one request, until a reset", async () => {
  const { show, parse, onRequest, result } = await mount();
  const plain = await removeClueKey(address);
  await show(address, address, plain);
  await show(address, plain);
  expect(parse).toHaveBeenCalledTimes(2);
  expect(onRequest).toHaveBeenCalledTimes(1);

  await act(() => result.current.reset());
  await show(plain);
  expect(onRequest).toHaveBeenCalledTimes(2);
  expect(onRequest.mock.lastCall?.[0].payments).toMatchObject([{ clueKey: null }]);
});

test("names a code that is not Zcash once, and scans on", async () => {
  const { show, parse, onRequest, result } = await mount();
  await show(WEBSITE, WEBSITE, "", []);
  expect(result.current.error?.code).toBe("not_zcash");
  expect(parse).toHaveBeenCalledTimes(1);
  await show([WEBSITE, address.toUpperCase()]);
  expect(onRequest.mock.lastCall?.[0].payments).toMatchObject([{ address }]);
  expect(result.current.error).toBeNull();
});

test("names an address of another network", async () => {
  const { show, onRequest, result } = await mount("main");
  await show(address);
  expect(result.current.error?.code).toBe("wrong_network");
  expect(onRequest).not.toHaveBeenCalled();
});

test("drops a code that is being parsed at the unmount", async () => {
  const { parse, parsed, onRequest, result, unmount } = await mount();
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  parse.mockImplementationOnce((text) => held.then(() => parsePayment(text)));
  result.current.onFrame(address);
  await unmount();
  release();
  expect(await parsed()).toMatchObject([{ status: "fulfilled" }]);
  expect(onRequest).not.toHaveBeenCalled();
});

test("follows the camera's permission", async () => {
  const { result, rerender } = await mount();
  await rerender("undetermined");
  expect(result.current.error).toBeNull();
  await rerender("denied");
  expect(result.current.error?.code).toBe("camera_denied");
  await rerender("granted");
  expect(result.current.error).toBeNull();
});

test.each([
  [{ message: "in use" }, "camera_unavailable", /in use/],
  [{ nativeEvent: new Error("no device") }, "camera_unavailable", /no device/],
  [{ name: "NotAllowedError" }, "camera_denied", /may not/],
  [{ code: "permission/camera-permission-denied" }, "camera_denied", /may not/],
])("names the camera's error %j", async (thrown, code, message) => {
  const { result } = await mount();
  await act(() => result.current.onCameraError(thrown));
  expect(result.current.error).toEqual({ code, message: expect.stringMatching(message) });
});
