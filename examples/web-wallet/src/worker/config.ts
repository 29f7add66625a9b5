/** Where the servers are. The URLs are set when the page is built. */

export const NETWORK = "regtest";
export const CHAIN_URL =
  (import.meta.env.VITE_CHAIN_URL as string | undefined) ?? "http://127.0.0.1:18232";
export const DETECTOR_URL =
  (import.meta.env.VITE_DETECTOR_URL as string | undefined) ?? "http://127.0.0.1:8237";
