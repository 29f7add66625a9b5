import { formatZec } from "../../format";
import { FAUCET_AMOUNT, type Session } from "../../wallet/session";
import { Fact } from "../parts/display";
import { Problem, TaskButton } from "../parts/forms";
import { useTask } from "../parts/useTask";

/** Each is shown only when it is not zero. */
const PARTS = {
  confirming: "Confirming",
  pendingChange: "Change on its way back",
  unconfirmed: "Incoming, not yet counted",
  maybeSpent: "Perhaps spent, not yet counted",
} as const;

export function Balance({ session }: { session: Session }) {
  const { balance, detectedThrough, scannedThrough } = session.ledger.value;
  const faucet = useTask();
  // Before the first block, a zero would say that the funds are gone.
  const known = (detectedThrough ?? scannedThrough) === null ? null : balance;
  return (
    <>
      <section class="balance" aria-label="Shielded balance">
        <header>
          <h2>Shielded balance</h2>
          {known && !known.isFinal && <span class="pill warn">Not final</span>}
        </header>
        <p class="total">
          <output aria-label="Total">{known ? formatZec(known.total) : "–"}</output>{" "}
          <span>ZEC</span>
        </p>
        {known && (
          <dl class="facts">
            <Fact name="Spendable">{formatZec(known.spendable)} ZEC</Fact>
            {Object.entries(PARTS).map(([part, name]) => {
              const amount = known[part as keyof typeof PARTS];
              return amount > 0n && <Fact name={name}>{formatZec(amount)} ZEC</Fact>;
            })}
          </dl>
        )}
        {session.servers.faucet && (
          <TaskButton
            task={faucet}
            work={() => session.askFaucet()}
            label={`Get ${formatZec(FAUCET_AMOUNT)} ZEC from the faucet`}
          />
        )}
      </section>
      <Problem text={faucet.error.value} />
    </>
  );
}
