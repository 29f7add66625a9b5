/** The network and the servers that the user chose, and the checks that each is what it is said to be. */

import { blockHash } from "./demo-chain";
import { request, requestJson } from "./http";
import { isCount, readRecord, writeRecord } from "./records";

const KEY = "servers";

export const NETWORK_NAMES = { regtest: "Demo chain", test: "Testnet" };

/** A URL that is not given is empty. */
export interface Servers {
  network: keyof typeof NETWORK_NAMES;
  detector: string;
  lightwalletd: string;
  /** The demo chain, which is a faucet. Testnet has none. */
  chain: string;
  /** The folder with Sapling's proving parameters. */
  saplingParameters: string;
}

export interface Connection extends Servers {
  /** Names the wallet's saved state. Each run of the demo chain is a new chain, with its own. */
  chainId: string;
  /** The detector's first block. */
  firstHeight: number;
}

const NO_URLS = { detector: "", lightwalletd: "", chain: "", saplingParameters: "" };

export const DEFAULT_SERVERS: Record<Servers["network"], Servers> = {
  regtest: {
    ...NO_URLS,
    network: "regtest",
    detector: "http://127.0.0.1:8237",
    chain: "http://127.0.0.1:18232",
  },
  test: { ...NO_URLS, network: "test" },
};

/** The first release stored only `chain`, `detector` and `chainId`. */
export async function loadConnection(): Promise<Connection | undefined> {
  const stored = await readRecord(KEY);
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  const chain = text(stored.chain);
  const connection: Connection = {
    network: stored.network === "test" ? "test" : "regtest",
    detector: text(stored.detector),
    lightwalletd: text(stored.lightwalletd),
    chain,
    saplingParameters: text(stored.saplingParameters) || (chain && saplingFolder(chain)),
    chainId: text(stored.chainId),
    firstHeight: isCount(stored.firstHeight) ? stored.firstHeight : 1,
  };
  return connection.detector && connection.chainId ? connection : undefined;
}

const withoutSlash = (url: string) => url.trim().replace(/\/+$/, "");
const saplingFolder = (chain: string) => `${withoutSlash(chain)}/sapling`;

function baseUrl(name: string, typed: string): string {
  const url = withoutSlash(typed);
  if (!/^https?:\/\/[^\s?#]+$/i.test(url))
    throw new Error(`${name} needs a URL that starts with http:// or https://`);
  return url;
}

const optionalUrl = (name: string, typed: string) => typed.trim() && baseUrl(name, typed);

export async function detectorStatus(url: string) {
  const { network, start_height, tip_height, tip_hash } = await requestJson(`${url}/v1/status`);
  if (typeof network !== "string" || !isCount(start_height) || !isCount(tip_height))
    throw new Error(`no detector answers at ${url}`);
  return { network, start_height, tip_height, tip_hash };
}

async function checkLightwalletd(url: string): Promise<void> {
  const reply = await request(`${url}/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetLatestBlock`, {
    method: "POST",
    headers: { "content-type": "application/grpc-web+proto", "x-grpc-web": "1" },
    // The frame of an empty message.
    body: new Uint8Array(5),
  }).catch(() => undefined);
  if (!reply?.isOk || !reply.headers.get("content-type")?.startsWith("application/grpc-web"))
    throw new Error(`no light-wallet server answers in gRPC-web at ${url}`);
}

/** Asks each server what it is, and remembers them only if all are right. */
export async function connect(typed: Servers): Promise<Connection> {
  const { network } = typed;
  const detector = baseUrl("the detector", typed.detector);
  const lightwalletd = optionalUrl("the light-wallet server", typed.lightwalletd);
  const chain = network === "regtest" ? baseUrl("the demo chain", typed.chain) : "";
  const saplingParameters = chain
    ? saplingFolder(chain)
    : optionalUrl("the folder of Sapling’s parameters", typed.saplingParameters);
  if (lightwalletd === detector)
    throw new Error("the light-wallet server checks the detector, so it must be another server");

  const status = await detectorStatus(detector).catch(async (error: unknown) => {
    for (const other of [chain, lightwalletd].filter(Boolean)) {
      if (await detectorStatus(other).catch(() => undefined))
        throw new Error(`the URLs look swapped: the detector is at ${other}`);
    }
    throw error;
  });
  if (status.network !== network)
    throw new Error(`that detector is for the network “${status.network}”, and not “${network}”`);
  if (lightwalletd) await checkLightwalletd(lightwalletd);

  const chainId = chain ? await blockHash(chain, 1) : network;
  if (chain && (await blockHash(chain, status.tip_height).catch(() => "")) !== status.tip_hash)
    throw new Error("that detector follows another chain than this demo chain");

  const servers = { network, detector, lightwalletd, chain, saplingParameters };
  const connection = { ...servers, chainId, firstHeight: status.start_height };
  await writeRecord(KEY, connection);
  return connection;
}
