/** The open wallet's frame. A wide window keeps the balance beside the chosen tab. */

import { useSignal } from "@preact/signals";
import { ArrowDownLeft, ArrowUpRight, Eye, Lock, Settings2, Wallet } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { lock } from "../wallet/lifecycle";
import { NETWORK_NAMES } from "../wallet/servers";
import type { Session } from "../wallet/session";
import { ActivityList } from "./home/ActivityList";
import { Balance } from "./home/Balance";
import { Notices } from "./home/Notices";
import { StatusPill, SyncCard } from "./home/Sync";
import { Privacy } from "./Privacy";
import { Receive } from "./Receive";
import { Send } from "./send/Send";
import { Settings } from "./settings/Settings";

const TABS = {
  Wallet,
  Send: ArrowUpRight,
  Receive: ArrowDownLeft,
  Privacy: Eye,
  Settings: Settings2,
};
type Tab = keyof typeof TABS;

/** As in screens.css. */
const WIDE = matchMedia("(width >= 60rem)");

function useIsWide(): boolean {
  const [isWide, setIsWide] = useState(WIDE.matches);
  useEffect(() => {
    const update = () => setIsWide(WIDE.matches);
    WIDE.addEventListener("change", update);
    return () => WIDE.removeEventListener("change", update);
  }, []);
  return isWide;
}

export function Shell({ session }: { session: Session }) {
  const isWide = useIsWide();
  const chosen = useSignal<Tab>("Wallet");
  const tab = isWide && chosen.value === "Wallet" ? "Receive" : chosen.value;
  const tabs = (Object.keys(TABS) as Tab[]).filter((name) => !isWide || name !== "Wallet");

  function choose(name: Tab): void {
    chosen.value = name;
    scrollTo(0, 0);
  }

  return (
    <div class="shell">
      <header class="masthead">
        <img src="/icon.svg" alt="" width="32" height="32" />
        <h1>Oblivious wallet</h1>
        <span class="pill plain">{NETWORK_NAMES[session.profile.value.network]}</span>
        <StatusPill session={session} />
        <button class="icon" aria-label="Lock" title="Lock" onClick={lock}>
          <Lock />
        </button>
      </header>
      <Notices session={session} />
      <main>
        <div class="stack" hidden={!isWide && tab !== "Wallet"}>
          <Balance session={session} />
          <SyncCard session={session} />
          <ActivityList session={session} />
        </div>
        <div class="stack tabs">
          <nav>
            {tabs.map((name) => {
              const Icon = TABS[name];
              return (
                <button key={name} aria-current={name === tab} onClick={() => choose(name)}>
                  <Icon />
                  {name}
                </button>
              );
            })}
          </nav>
          {/* It stays mounted, so that a payment goes on behind another tab. */}
          <div hidden={tab !== "Send"}>
            <Send session={session} />
          </div>
          {tab === "Receive" && <Receive session={session} />}
          {tab === "Privacy" && <Privacy />}
          {tab === "Settings" && <Settings session={session} />}
        </div>
      </main>
    </div>
  );
}
