import { readFileSync } from "node:fs";

import { beforeAll, describe, expect, test } from "@jest/globals";
import { act, render, screen } from "@testing-library/react-native";
import { Dimensions, Text } from "react-native";
import sharp from "sharp";
import { paymentUri, removeClueKey } from "zcash-omr";
import { prepareZXingModule, readBarcodes } from "zxing-wasm/reader";

import { AddressQr } from "../../ts/react/index.js";
import { newKeys } from "./support.js";

const codes = { address: "", plain: "", request: "" };

beforeAll(async () => {
  const wasm = readFileSync(require.resolve("zxing-wasm/reader/zxing_reader.wasm"));
  prepareZXingModule({ overrides: { wasmBinary: Uint8Array.from(wasm).buffer } });
  const address = (codes.address = await (await newKeys()).address());
  codes.plain = await removeClueKey(address);
  codes.request = await paymentUri({ address, amount: 123_456_789n, memo: "Table 4, thanks" });
});

/** Renders the code on a screen of this density, and paints what reaches the native views. */
async function paint(value: string, scale: number, size?: number) {
  await act(() => Dimensions.set({ window: { width: 360, height: 800, scale, fontScale: 1 } }));
  await render(<AddressQr value={value} size={size} />);
  const view = screen.getByRole("img", { name: "QR code of a Zcash address" });
  const props = (type: string) => view.queryAll((node) => node.type === type)[0]?.props ?? {};
  const colour = ({ fill }: Record<string, { payload: number }>) =>
    `#${((fill?.payload ?? 0) & 0xffffff).toString(16).padStart(6, "0")}`;
  const [svg, rect, path] = [props("RNSVGSvgView"), props("RNSVGRect"), props("RNSVGPath")];
  expect([svg.bbWidth, svg.bbHeight]).toEqual(["100%", "100%"]);

  const { width, height } = view.props.style;
  const pixels = Math.round(width * scale);
  expect(width * scale).toBeCloseTo(pixels, 6);
  expect(height).toBe(width);
  const image = sharp(
    Buffer.from(
      `<svg xmlns="http://www.w3.org/2000/svg" width="${pixels}" height="${pixels}" ` +
        `viewBox="0 0 ${svg.vbWidth} ${svg.vbHeight}">` +
        `<rect width="${rect.width}" height="${rect.height}" fill="${colour(rect)}"/>` +
        `<path d="${path.d}" fill="${colour(path)}"/></svg>`,
    ),
  );
  // A dark page shows through wherever the code has no ground of its own.
  const png = await image.flatten({ background: "#111" }).png().toBuffer();
  return { png, pixels, modules: svg.vbWidth as number };
}

describe.each([1, 1.5, 2, 2.625, 3])("at %d pixels a point", (scale) => {
  test.each([100, 333, undefined])("in %s points, modules are whole pixels", async (size) => {
    const { png, pixels, modules } = await paint(codes.address, scale, size);
    const modulePixels = pixels / modules;
    const room = Math.round((size ?? 360) * scale);
    expect(Number.isInteger(modulePixels)).toBe(true);
    expect(modulePixels).toBeGreaterThanOrEqual(4);
    expect(pixels).toBeLessThanOrEqual(Math.max(room, 4 * modules));
    expect(pixels + modules).toBeGreaterThan(room);

    const grey = await sharp(png).greyscale().raw().toBuffer();
    expect(grey.every((shade) => shade === 0 || shade === 255)).toBe(true);
    const { info } = await sharp(png).trim().toBuffer({ resolveWithObject: true });
    expect(info).toMatchObject({
      trimOffsetLeft: -4 * modulePixels,
      trimOffsetTop: -4 * modulePixels,
      width: pixels - 8 * modulePixels,
      height: pixels - 8 * modulePixels,
    });
  });
});

describe.each(["address", "plain", "request"] as const)("zxing reads the %s code", (name) => {
  // Each starts from the smallest code that the component draws. The blur is in its pixels.
  test.each([
    { blur: 0, degrees: 0, modulePixels: 4 },
    { blur: 1.3, degrees: 0, modulePixels: 4 },
    { blur: 0, degrees: 17, modulePixels: 4 },
    { blur: 0, degrees: 135, modulePixels: 4 },
    { blur: 0, degrees: 0, modulePixels: 2.5 },
    { blur: 1, degrees: 8, modulePixels: 3.5 },
  ])("with blur $blur, turned $degrees°, at $modulePixels px a module", async (camera) => {
    const { png, modules } = await paint(codes[name], 1, 1);
    const background = "#777";
    const blurred = await sharp(png)
      .blur(camera.blur || false)
      .toBuffer();
    const small = await sharp(blurred)
      .resize(Math.round(modules * camera.modulePixels))
      .extend({ top: 20, bottom: 20, left: 20, right: 20, background })
      .toBuffer();
    const photo = await sharp(small).rotate(camera.degrees, { background }).jpeg().toBuffer();
    const read = await readBarcodes(Uint8Array.from(photo), { formats: ["QRCode"] });
    expect(read.map(({ text }) => text)).toEqual([codes[name]]);
  });
});

test.each([
  ["too_large", "z".repeat(3000)],
  ["invalid_argument", ""],
])("shows the fallback for %s, or else throws", async (code, value) => {
  await render(<AddressQr value={value} fallback={(error) => <Text>{error.code}</Text>} />);
  expect(screen.toJSON()).toMatchObject({ children: [code] });
  await expect(render(<AddressQr value={value} />)).rejects.toMatchObject({ code });
});
