/** The camera dialog. */

import { wrap } from "comlink";
import { explain } from "../format";
import type { Decode } from "../worker/qr.worker";
import { byId, say } from "./dom";

const FRAME_PAUSE_MS = 100;
/** An address with a clue key makes a code over 100 modules wide, which needs the pixels. */
const CAMERA = { facingMode: "environment", width: { ideal: 1920 }, height: { ideal: 1080 } };

const CAMERA_PROBLEMS: Partial<Record<string, string>> = {
  NotAllowedError:
    "Camera access was denied. Allow it in the browser's site settings, or paste the address instead.",
  NotFoundError: "No camera was found. Paste the address instead.",
  NotReadableError:
    "The camera is busy or broken. Close other apps that use it, or paste the address instead.",
};

/** Shows the camera until it reads a QR code. Gives nothing if it fails or the user closes it. */
export async function scan(): Promise<string | undefined> {
  const dialog = byId("scanner", HTMLDialogElement);
  const video = byId("camera", HTMLVideoElement);
  const closed = new AbortController();
  const { signal } = closed;
  dialog.addEventListener(
    "close",
    () => {
      closed.abort();
    },
    { once: true },
  );
  byId("scanner-close", HTMLButtonElement).addEventListener(
    "click",
    () => {
      dialog.close();
    },
    { signal },
  );
  say("scanner-error", undefined);
  video.hidden = false;
  dialog.showModal();

  let stream: MediaStream | undefined;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ video: CAMERA });
    signal.throwIfAborted();
    video.srcObject = stream;
    await video.play();
    const text = await readUntilFound(video, signal);
    dialog.close();
    return text;
  } catch (error) {
    if (!signal.aborted) {
      video.hidden = true;
      const known = error instanceof DOMException ? CAMERA_PROBLEMS[error.name] : undefined;
      say(
        "scanner-error",
        known ?? `Scanning failed. ${explain(error)} Paste the address instead.`,
      );
    }
    return undefined;
  } finally {
    for (const track of stream?.getTracks() ?? []) track.stop();
  }
}

async function readUntilFound(video: HTMLVideoElement, signal: AbortSignal): Promise<string> {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("The browser has no canvas.");

  const worker = new Worker(new URL("../worker/qr.worker.ts", import.meta.url), { type: "module" });
  const decode = wrap<Decode>(worker);
  const stopped = new Promise<never>((_, reject) => {
    const stop = () => {
      reject(new Error("The QR reader stopped."));
    };
    worker.addEventListener("error", stop);
    signal.addEventListener("abort", stop);
  });
  stopped.catch(() => undefined);
  try {
    for (;;) {
      signal.throwIfAborted();
      // The size changes when a phone is turned.
      [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
      if (canvas.width > 0) {
        context.drawImage(video, 0, 0);
        const frame = context.getImageData(0, 0, canvas.width, canvas.height);
        const text = await Promise.race([stopped, decode(frame)]);
        if (text !== undefined) return text;
      }
      await new Promise((resolve) => setTimeout(resolve, FRAME_PAUSE_MS));
    }
  } finally {
    worker.terminate();
  }
}
