/** Putting clues in transactions. */

import * as check from "./check.js";
import type { Call, KeylessCore } from "./core.js";
import { concat, decode, encode } from "./json.js";
import type { Carrier, Requirements, TransactionShape } from "./types.js";

export interface RequirementsOptions {
  /** How many clues, decoys included. The default is 1. */
  clues?: number;
  /** ZIP 317's, in zatoshis. The default is 5,000, as in librustzcash; Zebra 7 relays at 1,000. */
  marginalFee?: bigint;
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

const CARRIERS: readonly Carrier[] = ["shielded", "opReturn"];

const COUNTS: check.Fields<TransactionShape> = {
  transparentInputBytes: true,
  transparentOutputBytes: true,
  saplingSpends: true,
  saplingOutputs: true,
  orchardActions: true,
  ironwoodSpends: true,
  ironwoodOutputs: true,
};

const REQUIREMENTS_FIELDS: check.Fields<RequirementsOptions> = { clues: true, marginalFee: true };

const ATTACH_FIELDS: check.Fields<AttachOptions> = {
  carrier: true,
  decoys: true,
  marginalFee: true,
};

export function carrierRequirements(
  call: Call<KeylessCore>,
  carrier: Carrier,
  shape: TransactionShape,
  options: RequirementsOptions = {},
): Promise<Requirements> {
  return call(async (core) => {
    check.fields("shape", shape, COUNTS);
    const { clues = 1, marginalFee } = check.fields("options", options, REQUIREMENTS_FIELDS);
    const question = {
      carrier: check.oneOf("carrier", carrier, CARRIERS),
      clues: check.integer("clues", clues),
      marginalFee: check.optional("marginalFee", marginalFee, check.zatoshis),
      shape: Object.fromEntries(
        (Object.keys(COUNTS) as (keyof TransactionShape)[]).map((name) => [
          name,
          check.integer(name, shape[name] ?? 0),
        ]),
      ),
    };
    return decode(await core.carrierRequirements(encode(question)));
  });
}

export function attachClues(
  call: Call,
  pczt: Uint8Array,
  recipients: readonly string[],
  options: AttachOptions,
): Promise<Uint8Array> {
  return call((core) => {
    const { carrier, decoys, marginalFee } = check.fields("options", options, ATTACH_FIELDS);
    const order = {
      recipients: check
        .list("recipients", recipients)
        .map((address) => check.text("a recipient", address)),
      carrier: check.oneOf("carrier", carrier, CARRIERS),
      decoys: check.flag("decoys", decoys),
      marginalFee: check.optional("marginalFee", marginalFee, check.zatoshis),
    };
    return core.attachClues(check.bytes("pczt", pczt), encode(order));
  });
}

export async function opReturnScript(
  call: Call,
  outputs: readonly PaidOutput[],
): Promise<Uint8Array> {
  const targets = check.list("outputs", outputs).map((output) => {
    const { clueKey, rseed, index } = check.object("an output", output);
    if (check.bytes("rseed", rseed).length !== 32) throw check.invalid("rseed", "32 bytes");
    return {
      clueKey: clueKey === null ? null : check.bytes("clueKey", clueKey),
      index: check.integer("index", index, 0, 0xffff),
    };
  });
  const rseeds = concat(outputs.map((output) => output.rseed));
  try {
    return await call((core) => core.opReturnScript(encode(targets), rseeds));
  } finally {
    rseeds.fill(0);
  }
}
