/** Keeps the wallet open and in sync, whichever of its screens is on top. */

import { useCallback, useState } from "react";
import type { Keys } from "react-native-zcash-omr";
import { useWallet } from "react-native-zcash-omr/react";

import { discardState, eraseAccount, open } from "../wallet/account";
import type { Birthday } from "../wallet/birthday";
import { nextAddressIndex, updateProfile, type Profile } from "../wallet/profile";
import type { Connection } from "../wallet/servers";
import { Home } from "./home/home";
import { Receive } from "./receive";
import type { Route } from "./routes";
import { Send } from "./send/send";
import { BirthdayForm } from "./settings/birthday";
import { Erase } from "./settings/erase";
import { Rescan } from "./settings/rescan";
import { ServersForm } from "./settings/servers";
import { Settings } from "./settings/settings";
import { Backup } from "./setup/backup";
import { Transaction } from "./transaction";

/** The demo chain mines on demand, so the wallet asks it more often than once a block. */
const DEMO_INTERVAL_MS = 4000;

interface WalletProps {
  keys: Keys;
  connection: Connection;
  profile: Profile;
  restart: () => void;
}

export function Wallet({ keys, connection, profile: stored, restart }: WalletProps) {
  const wallet = useWallet(
    useCallback(() => open(keys, connection), [keys, connection]),
    { intervalMs: connection.network === "regtest" ? DEMO_INTERVAL_MS : undefined },
  );
  const [profile, setProfile] = useState(stored);
  const [routes, setRoutes] = useState<Route[]>([]);
  const go = (route: Route) => setRoutes([...routes, route]);
  const back = () => setRoutes(routes.slice(0, -1));
  const home = () => setRoutes([]);
  const showReceipt = useCallback((id: string) => setRoutes([{ to: "transaction", id }]), []);

  /** Nothing shows before it is stored, so a restart cannot undo it. */
  async function change(part: Partial<Profile>) {
    setProfile(await updateProfile(part));
  }

  async function rescan(height: number) {
    // A state that is rebuilt later must reach as far back.
    if (wallet.birthday !== null && height < wallet.birthday)
      await change({ birthday: { height, chainId: connection.chainId } });
    wallet.rescan(height);
    home();
  }

  async function closeAnd(remove: () => Promise<void>) {
    await wallet.close();
    await remove();
    restart();
  }

  const rebuild = () => closeAnd(() => discardState(connection.chainId));

  async function startAt(birthday: Birthday) {
    await change({ birthday });
    await rebuild();
  }

  const route = routes[routes.length - 1];
  switch (route?.to) {
    case undefined:
      return (
        <Home {...{ wallet, keys, connection, go, rebuild }} isBackedUp={profile.isBackedUp} />
      );
    case "receive":
      return (
        <Receive
          keys={keys}
          index={profile.addressIndex}
          renew={async () => change({ addressIndex: await nextAddressIndex(keys, profile) })}
          onBack={back}
        />
      );
    case "send":
      return <Send wallet={wallet} network={keys.network} onSent={showReceipt} onBack={back} />;
    case "transaction":
      return <Transaction wallet={wallet} id={route.id} onBack={back} />;
    case "settings":
      return <Settings {...{ keys, connection, profile, go }} onBack={back} />;
    case "backup":
      return (
        <Backup
          birthday={wallet.birthday}
          onVerified={() => change({ isBackedUp: true }).then(back)}
          onBack={back}
        />
      );
    case "servers":
      return <ServersForm current={connection} onConnect={restart} onBack={back} />;
    case "rescan":
      return <Rescan {...{ connection, rescan }} birthday={wallet.birthday} onBack={back} />;
    case "birthday":
      return <BirthdayForm {...{ connection, startAt }} onBack={back} />;
    case "erase":
      return <Erase erase={() => closeAnd(eraseAccount)} onBack={back} />;
  }
}
