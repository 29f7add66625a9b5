/** Putting clues in transactions. */

import * as check from "./check.js";
import type { Call, KeylessCore } from "./core.js";
import { concat, decode, encode } from "./json.js";
import type { Carrier, Requirements, TransactionShape } from "./types.js";

/**
 * The options of {@link carrierRequirements}.
 *
 * @category Your own builder
 */
export interface RequirementsOptions {
  /**
   * How many clues the transaction will carry, decoys included.
   *
   * @defaultValue 1
   */
  clues?: number;
  /**
   * The fee for each ZIP 317 action, in zatoshis. Zebra 7 relays at 1,000.
   *
   * @defaultValue `5_000n`, as in librustzcash.
   */
  marginalFee?: bigint;
}

/**
 * The options of {@link attachClues}.
 *
 * @category Your own builder
 */
export interface AttachOptions {
  /** Where the clues go. */
  carrier: Carrier;
  /**
   * Gives a decoy to each shielded recipient without a clue key, to hide who has one.
   *
   * @defaultValue `false`
   */
  decoys?: boolean;
  /**
   * The rate that the PCZT's fee is checked against. Give the same as for
   * {@link RequirementsOptions.marginalFee}.
   *
   * @defaultValue `5_000n`
   */
  marginalFee?: bigint;
}

/**
 * An output that gets a clue from {@link opReturnScript}.
 *
 * @category Your own builder
 */
export interface PaidOutput {
  /** The recipient's {@link RequestedPayment.clueKey}. With `null` the output gets a decoy. */
  clueKey: Uint8Array | null;
  /** The 32-byte rseed of the note that is paid. */
  rseed: Uint8Array;
  /**
   * The output's place in the final transaction, counting its Sapling outputs and then its Ironwood
   * actions.
   */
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
