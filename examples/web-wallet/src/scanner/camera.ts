/** Reads a QR code from the camera. */

import { wrap } from "comlink";
import { explain } from "../format";
import type { Decode } from "./qr.worker";

const FRAME_PAUSE_MS = 100;
/** An address with a clue key makes a code over 100 modules wide, which needs the pixels. */
const CAMERA = { facingMode: "environment", width: { ideal: 1920 }, height: { ideal: 1080 } };

const CAMERA_PROBLEMS: Partial<Record<string, string>> = {
  NotAllowedError: "Camera access was denied. Allow it in the browser's site settings.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera is busy or broken. Close other apps that use it.",
};

/** Films into `video`, and gives the text of each code that it sees, until `signal` aborts. */
export async function scan(
  video: HTMLVideoElement,
  signal: AbortSignal,
  onText: (text: string) => Promise<void>,
): Promise<void> {
  let stream: MediaStream | undefined;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ video: CAMERA });
    signal.throwIfAborted();
    video.srcObject = stream;
    await video.play();
    await readFrames(video, signal, onText);
  } catch (cause) {
    if (signal.aborted) return;
    const known = cause instanceof DOMException ? CAMERA_PROBLEMS[cause.name] : undefined;
    const problem = known ?? `Scanning failed. ${explain(cause)}`;
    throw new Error(`${problem} You can paste the address instead.`, { cause });
  } finally {
    for (const track of stream?.getTracks() ?? []) track.stop();
  }
}

async function readFrames(
  video: HTMLVideoElement,
  signal: AbortSignal,
  onText: (text: string) => Promise<void>,
): Promise<void> {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("The browser has no canvas.");

  const worker = new Worker(new URL("./qr.worker.ts", import.meta.url), { type: "module" });
  const decode = wrap<Decode>(worker);
  const stopped = new Promise<never>((_, reject) => {
    const stop = () => reject(new Error("The QR reader stopped."));
    worker.addEventListener("error", stop);
    signal.addEventListener("abort", stop);
  });
  stopped.catch(() => undefined);
  try {
    while (!signal.aborted) {
      // The size changes when a phone is turned.
      [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
      if (canvas.width > 0) {
        context.drawImage(video, 0, 0);
        const frame = context.getImageData(0, 0, canvas.width, canvas.height);
        const text = await Promise.race([stopped, decode(frame)]);
        if (text !== undefined) await onText(text);
      }
      await new Promise((resolve) => setTimeout(resolve, FRAME_PAUSE_MS));
    }
  } finally {
    worker.terminate();
  }
}
