import { Eye } from "lucide-preact";
import { abridgeAddress, type Proposal, type Reveal } from "zcash-omr";
import { capitalise, formatZec, plural } from "../../format";

function describe(reveal: Reveal): string {
  switch (reveal.kind) {
    case "transparentPayment":
      return `That ${formatZec(reveal.amount)} ZEC is paid to ${abridgeAddress(reveal.address)}.`;
    case "poolCrossing":
      return `That ${formatZec(reveal.amount)} ZEC moves from the ${capitalise(reveal.from)} pool to ${capitalise(reveal.to)}.`;
    case "opReturn":
      return `That it carries ${plural(reveal.clues, "clue")}, though not for whom.`;
    case "actionCount":
      return `That it has ${plural(reveal.actions, "action")}, where most have 2.`;
  }
}

/** Sending a proposal is the user's consent to what it reveals, so all of that is listed. */
export function Observer({ proposal }: { proposal: Proposal }) {
  return (
    <section class="observer" aria-label="What an observer learns">
      <h3>
        <Eye /> What an observer learns
      </h3>
      <ul>
        <li>That a transaction was made, when, and its fee.</li>
        {proposal.reveals.map((reveal) => (
          <li>{describe(reveal)}</li>
        ))}
      </ul>
    </section>
  );
}
