/** How a transaction is named and drawn, in the list and on its own screen. */

import type { HistoryEntry } from "react-native-zcash-omr";

import type { IconName } from "../ui/icon";
import type { Tone } from "../ui/theme";
import { isSend } from "../wallet/history";

export function lookOf(entry: HistoryEntry): { title: string; icon: IconName; tone?: Tone } {
  switch (entry.status) {
    case "pending":
      return { title: isSend(entry) ? "Pending" : "Unconfirmed", icon: "clock", tone: "warn" };
    case "expired":
      return { title: "Expired", icon: "cross", tone: "bad" };
    case "mined":
      return isSend(entry)
        ? { title: "Sent", icon: "send" }
        : { title: "Received", icon: "receive", tone: "good" };
  }
}
