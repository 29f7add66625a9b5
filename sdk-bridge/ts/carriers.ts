/** Putting clues in transactions. */

import * as check from "./check.js";
import type { Call } from "./core.js";
import { concat, revive, toHex } from "./json.js";

/**
 * Where clues go. `shielded` hides each in a dummy Ironwood action, which default nodes relay.
 * `opReturn` is public, costs more, and needs nodes with a raised `max_datacarrier_bytes`.
 */
export type Carrier = "shielded" | "opReturn";

/** A transaction before any carrier is added. Every count is 0 by default. */
export interface TransactionShape {
  /** 150 for each P2PKH input. */
  transparentInputBytes?: number;
  /** 34 for each P2PKH output. */
  transparentOutputBytes?: number;
  saplingSpends?: number;
  /** With the padding that the builder adds. */
  saplingOutputs?: number;
  /** With the padding that the builder adds. */
  orchardActions?: number;
  ironwoodSpends?: number;
  /** Change included, and padding not. */
  ironwoodOutputs?: number;
}

export interface RequirementsOptions {
  /** How many clues, decoys included. The default is 1. */
  clues?: number;
  /** ZIP 317's, in zatoshis. The default is 5,000, as in librustzcash; Zebra 7 relays at 1,000. */
  marginalFee?: bigint;
}

/** What to build so that `attachClues` succeeds, and what it costs. */
export interface Requirements {
  /** The size of the OP_RETURN script, or 0. */
  scriptBytes: number;
  /** The number of actions to pad the Ironwood bundle to. */
  ironwoodActions: number;
  /** The ZIP 317 actions of the whole transaction. */
  logicalActions: number;
  /** How many of those the carrier adds. */
  extraActions: number;
  /** The whole fee, in zatoshis. */
  fee: bigint;
  /** The carrier's part of it. */
  extraFee: bigint;
  /** Whether nodes with default settings relay the transaction. */
  relayedByDefault: boolean;
}

export interface AttachOptions {
  carrier: Carrier;
  /** Give shielded recipients without a clue key a decoy, to hide who has one. Off by default. */
  decoys?: boolean;
  /** What the PCZT's fee is held to. See `RequirementsOptions`. */
  marginalFee?: bigint;
}

/** An output that gets a clue. */
export interface PaidOutput {
  /** From `parsePayment`. With `null` the output gets a decoy. */
  clueKey: Uint8Array | null;
  /** The paid note's. */
  rseed: Uint8Array;
  /** Counts the final transaction's Sapling outputs, and then its Ironwood actions. */
  index: number;
}

/** In the order that the bridge reads them. */
const COUNTS: readonly (keyof TransactionShape)[] = [
  "transparentInputBytes",
  "transparentOutputBytes",
  "saplingSpends",
  "saplingOutputs",
  "orchardActions",
  "ironwoodSpends",
  "ironwoodOutputs",
];

export function carrierRequirements(
  call: Call,
  carrier: Carrier,
  shape: TransactionShape,
  options: RequirementsOptions = {},
): Promise<Requirements> {
  return call(async (core) => {
    // A misspelt count would quietly give too low a fee.
    if (
      !Object.keys(check.object("shape", shape)).every((name) =>
        COUNTS.some((count) => count === name),
      )
    ) {
      throw check.invalid("each field of shape", `one of ${COUNTS.join(", ")}`);
    }
    const { clues = 1, marginalFee } = check.object("options", options);
    const question = {
      carrier: check.text("carrier", carrier),
      clues: check.integer("clues", clues),
      marginalFee: check.optional("marginalFee", marginalFee, check.zatoshis),
      shape: COUNTS.map((name) => check.integer(name, shape[name] ?? 0)),
    };
    return revive(await core.carrierRequirements(JSON.stringify(question))) as Requirements;
  });
}

export function attachClues(
  call: Call,
  pczt: Uint8Array,
  recipients: readonly string[],
  options: AttachOptions,
): Promise<Uint8Array> {
  return call((core) => {
    const { carrier, decoys, marginalFee } = check.object("options", options);
    const order = {
      recipients: check
        .list("recipients", recipients)
        .map((address) => check.text("a recipient", address)),
      carrier: check.text("carrier", carrier),
      decoys: check.flag("decoys", decoys),
      marginalFee: check.optional("marginalFee", marginalFee, check.zatoshis),
    };
    return core.attachClues(check.bytes("pczt", pczt), JSON.stringify(order));
  });
}

export async function opReturnScript(
  call: Call,
  outputs: readonly PaidOutput[],
): Promise<Uint8Array> {
  const targets = check.list("outputs", outputs).map((output) => {
    const { clueKey, rseed, index } = check.object("an output", output);
    if (check.bytes("rseed", rseed).length !== 32) throw check.invalid("rseed", "32 bytes");
    return [
      clueKey === null ? null : toHex(check.bytes("clueKey", clueKey)),
      check.integer("index", index, 0, 0xffff),
    ];
  });
  const rseeds = concat(outputs.map((output) => output.rseed));
  try {
    return await call((core) => core.opReturnScript(JSON.stringify(targets), rseeds));
  } finally {
    rseeds.fill(0);
  }
}
