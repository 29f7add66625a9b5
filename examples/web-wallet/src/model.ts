/** The plain data that passes between the page and its worker. */

import type { Balance, HistoryEntry, Progress } from "zcash-omr";

export type Carrier = "shielded" | "opReturn";

/** Which address the wallet shows. */
export interface Settings {
  addressIndex: number;
  clueKey: boolean;
}

/** What the wallet shows to a payer: a bare address, or a ZIP 321 URI. */
export interface Invoice {
  address: string;
  text: string;
  qrSvg: string;
}

/** One payment of a scanned or pasted request. */
export interface Payee {
  address: string;
  hasClueKey: boolean;
  isClueOnly: boolean;
  amount: bigint | undefined;
  /** Empty if the request has a memo that is not text. */
  memo: string | undefined;
  label: string | undefined;
  message: string | undefined;
}

/** What a carrier costs. */
export interface Quote {
  fee: bigint;
  relayedByDefault: boolean;
}

export type Quotes = Record<Carrier, Quote>;

/** A request that has been read and priced. */
export interface Inspection {
  payees: Payee[];
  quotes: Quotes;
}

/** A request, with the amount and the memo that its one payment lacks. */
export interface Order {
  text: string;
  amount: bigint | undefined;
  memo: string | undefined;
  carrier: Carrier;
}

export type PayStep = "draft" | "clue" | "send";

export interface Receipt {
  txid: string;
  height: number;
  fee: bigint;
  hasClue: boolean;
}

/** A transaction, with the text memos of its payments to the wallet. */
export interface Entry extends HistoryEntry {
  memos: string[];
  /** Whether one of those payments has a memo that the wallet does not know, which may be empty. */
  hasUnknownMemo: boolean;
}

/** One request to the detector, with the sizes of both bodies. */
export interface Exchange {
  method: string;
  path: string;
  sent: number;
  received: number;
  /** The HTTP status, if an answer came. */
  status: number | undefined;
}

/** The requests of one `sync` call that did more than look for new blocks. */
export interface Round {
  number: number;
  exchanges: Exchange[];
}

export interface Traffic {
  requests: number;
  sent: number;
  received: number;
  /** Requests outside any round: looks at the tip that led to no search. */
  idleRequests: number;
  /** The latest rounds, newest first. */
  rounds: Round[];
}

export type Activity =
  | { kind: "otherTab" | "opening" | "searching" | "watching" | "unreachable" }
  | { kind: "failed"; cause: string };

export interface WalletView {
  activity: Activity;
  detectedThrough: number | undefined;
  scannedThrough: number | undefined;
  balance: Balance | undefined;
  /** Of the sync under way. */
  progress: Progress | undefined;
  /** Oldest first. */
  history: Entry[];
  /** Ranges whose memos did not all fit in the private fetch, or came damaged. */
  gaps: number;
  reorged: boolean;
  traffic: Traffic;
}
