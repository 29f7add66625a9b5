/** The networks, their servers, and the check that each server is what its field says. */

import { deriveKeys, OmrError, openWallet } from "zcash-omr";
import { explain } from "../format";
import { isDemoChain } from "./faucet";
import { recordingFetch, watchDetector } from "./traffic";

export type Network = "test" | "regtest";

export const NETWORK_NAMES: Record<Network, string> = { regtest: "Demo chain", test: "Testnet" };

/** Base URLs. All but the detector's may be empty. */
export interface Servers {
  detector: string;
  lightwalletd: string;
  faucet: string;
  saplingParameters: string;
}

/** The demo's URLs are set when the page is built. */
export function usualServers(network: Network): Servers {
  if (network === "test") {
    return { detector: "", lightwalletd: "", faucet: "", saplingParameters: "" };
  }
  const env = import.meta.env as Partial<Record<string, string>>;
  const faucet = env.VITE_CHAIN_URL ?? "http://127.0.0.1:18232";
  const detector = env.VITE_DETECTOR_URL ?? "http://127.0.0.1:8237";
  return { detector, lightwalletd: "", faucet, saplingParameters: `${faucet}/sapling` };
}

/** A fault in one of the URLs. */
export class ServerError extends Error {
  constructor(
    readonly field: keyof Servers,
    message: string,
  ) {
    super(message);
  }
}

/** The blocks that a wallet can start at. */
export interface Reach {
  firstHeight: number;
  tipHeight: number;
}

export interface CheckedServers extends Reach {
  network: Network;
  /** `null` if they are the usual ones. */
  servers: Servers | null;
}

interface DetectorStatus {
  network: string;
  start_height: number;
  tip_height: number;
}

const TIMEOUT_MS = 6000;

/** Asks each server what it is. Throws a `ServerError` for the first that will not do. */
export async function checkServers(network: Network, typed: Servers): Promise<CheckedServers> {
  const servers: Servers = {
    detector: readUrl(typed, "detector"),
    lightwalletd: readUrl(typed, "lightwalletd"),
    faucet: readUrl(typed, "faucet"),
    saplingParameters: readUrl(typed, "saplingParameters"),
  };
  const status = await checkDetector(network, servers);
  if (servers.lightwalletd) await checkLightwalletd(network, servers, status.tip_height);
  if (servers.faucet && !(await isDemoChain(servers.faucet))) {
    throw new ServerError("faucet", "No demo chain answers here.");
  }
  const isUsual = Object.entries(usualServers(network)).every(
    ([field, url]) => servers[field as keyof Servers] === url,
  );
  return {
    network,
    servers: isUsual ? null : servers,
    // A light-wallet server has the blocks from before the detector's first.
    firstHeight: servers.lightwalletd ? 1 : status.start_height,
    tipHeight: status.tip_height,
  };
}

function readUrl(typed: Servers, field: keyof Servers): string {
  const url = typed[field].trim().replace(/\/+$/, "");
  if (!url && field !== "detector") return "";
  // The page's Content-Security-Policy allows the same.
  if (/^(https:\/\/[^\s?#]+|http:\/\/(127\.0\.0\.1|localhost)([:/][^\s?#]*)?)$/i.test(url)) {
    return url;
  }
  throw new ServerError(field, "Enter an https:// URL, or an http:// one on this computer.");
}

async function checkDetector(network: Network, servers: Servers): Promise<DetectorStatus> {
  watchDetector(servers.detector);
  const status = await detectorStatus(servers.detector);
  if (status?.network === network) return status;
  if (status) {
    const message = `This detector is on the network “${status.network}”, and not “${network}”.`;
    throw new ServerError("detector", message);
  }
  for (const other of [servers.lightwalletd, servers.faucet]) {
    if (other && (await detectorStatus(other))) {
      const message = `No detector answers here, but one does at ${other}. Are the URLs swapped?`;
      throw new ServerError("detector", message);
    }
  }
  throw new ServerError("detector", "No detector answers here.");
}

async function detectorStatus(url: string): Promise<DetectorStatus | undefined> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await recordingFetch(`${url}/v1/status`, { signal, credentials: "omit" });
    const status = (await response.json()) as Partial<DetectorStatus>;
    return typeof status.tip_height === "number" ? (status as DetectorStatus) : undefined;
  } catch {
    return undefined;
  }
}

/** A throwaway wallet syncs the last block, which needs both servers to agree on it. */
async function checkLightwalletd(network: Network, servers: Servers, tip: number): Promise<void> {
  const keys = await deriveKeys(crypto.getRandomValues(new Uint8Array(32)), { network });
  const wallet = await openWallet({
    keys,
    birthday: tip,
    detector: servers.detector,
    lightwalletd: servers.lightwalletd,
    fetch: recordingFetch,
    retries: 0,
    timeoutMs: TIMEOUT_MS,
  });
  try {
    await wallet.sync();
  } catch (error) {
    // A server that is catching up is still the right one.
    if (error instanceof OmrError && error.code === "stale") return;
    const message = `This is not a gRPC-web server of the detector's chain. ${explain(error)}`;
    throw new ServerError("lightwalletd", message);
  } finally {
    await wallet.close();
    keys.dispose();
  }
}
