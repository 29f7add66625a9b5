import { useSignal } from "@preact/signals";
import { ChevronRight, History, KeyRound, Server, Trash2 } from "lucide-preact";
import { formatBirthday } from "../../format";
import type { Session } from "../../wallet/session";
import { Card } from "../parts/display";
import { BackupDialog, RebuildDialog, RemoveDialog, ServersDialog } from "./dialogs";

export function Settings({ session }: { session: Session }) {
  const profile = session.profile.value;
  const opened = useSignal<string | undefined>(undefined);
  const items = [
    { Icon: KeyRound, name: "Back up", note: "Show your recovery phrase", Dialog: BackupDialog },
    { Icon: Server, name: "Servers", note: session.servers.detector, Dialog: ServersDialog },
    {
      Icon: History,
      name: "Rebuild the history",
      note: `Birthday: ${formatBirthday(profile.birthday)}`,
      Dialog: RebuildDialog,
    },
    {
      Icon: Trash2,
      name: "Remove the wallet",
      note: "To use another phrase or network",
      Dialog: RemoveDialog,
    },
  ];
  const Opened = items.find(({ name }) => name === opened.value)?.Dialog;

  return (
    <Card title="Settings">
      <ul class="rows">
        {items.map(({ Icon, name, note }) => (
          <li key={name}>
            <button onClick={() => (opened.value = name)}>
              <span class="disc plain">
                <Icon />
              </span>
              <span class="what">
                <strong>{name}</strong> <span>{note}</span>
              </span>
              <ChevronRight />
            </button>
          </li>
        ))}
      </ul>
      {Opened && <Opened profile={profile} onClose={() => (opened.value = undefined)} />}
    </Card>
  );
}
