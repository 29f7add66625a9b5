/** Sending, in two workers, so that a proposal waits neither for the proving key nor for a proof. */

import type { SendCore } from "../../sdk-bridge/ts/core.js";
import { OmrError } from "../../sdk-bridge/ts/errors.js";
import * as glue from "../generated/send.js";
import { imported } from "./platform-errors.js";
import { Host } from "./worker/host.js";

export function loadSendCore(): SendCore {
  const importCode = () => imported(import("#wasm/send"));
  const prover = new Host("prover", glue, importCode);
  const { provePczt, extractOutgoing } = prover.functions();
  return {
    ...new Host("builder", glue, importCode).functions(),
    provePczt,
    extractOutgoing,
    prepareProver() {
      // If it fails, the proof tries again, and says why.
      prover.callInBackground("prepareProver").catch(() => undefined);
    },
    cancelProof() {
      // Nothing interrupts WebAssembly but the end of its thread.
      prover.stop(new OmrError("aborted", "the proof was cancelled"));
    },
  };
}
