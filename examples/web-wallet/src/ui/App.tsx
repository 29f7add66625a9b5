import { LoaderCircle } from "lucide-preact";
import { explain } from "../format";
import { stage } from "../wallet/lifecycle";
import { takeWallet } from "../wallet/tab";
import { Doorway } from "./parts/display";
import { NewPassword } from "./setup/NewPassword";
import { Unopened, Unreadable } from "./setup/Repair";
import { Setup } from "./setup/Setup";
import { Unlock } from "./setup/Unlock";
import { Shell } from "./Shell";

export function App() {
  const current = stage.value;
  switch (current.kind) {
    case "starting":
      return (
        <main class="doorway" aria-busy>
          <LoaderCircle class="spin" />
        </main>
      );
    case "unsupported":
      return <Doorway title="The wallet cannot run here" lead={explain(current.error)} />;
    case "otherTab":
      return (
        <Doorway
          title="Open in another tab"
          lead="One tab at a time has the wallet. This one takes over when the other closes."
        >
          <button class="primary" onClick={takeWallet}>
            Use it here
          </button>
        </Doorway>
      );
    case "nothing":
      return <Setup />;
    case "unprotected":
      return (
        <NewPassword
          draft={current.draft}
          title="Protect your wallet"
          lead="This browser has a wallet with no password. Choose one to encrypt it. Its addresses and funds stay the same."
        />
      );
    case "locked":
      return <Unlock profile={current.profile} />;
    case "unreadable":
      return <Unreadable />;
    case "unopened":
      return <Unopened profile={current.profile} error={current.error} />;
    case "open":
      return <Shell session={current.session} />;
  }
}
