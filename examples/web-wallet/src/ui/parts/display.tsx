/** Small pieces that only show something. */

import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { abridgeAddress } from "zcash-omr";

export type Tone = "good" | "warn" | "bad" | "plain";

const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, plain: Info };

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** Text that a stranger wrote, such as a memo or a label. */
export function Untrusted({ text }: { text: string }) {
  return <bdi class="untrusted">{text}</bdi>;
}

/** It wraps and is never cut, so all that `abridgeAddress` keeps can be compared. */
export function Address({ address }: { address: string }) {
  return <code class="address">{abridgeAddress(address)}</code>;
}

/** A row of a `<dl class="facts">`. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps) {
  const id = useId();
  return (
    <section class="card stack" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** It is in the top layer, so no bar of the page can cover it. */
export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={props.onClose}>
      <div class="stack">
        <header>
          <h2 id={id}>{props.title}</h2>
          <button class="icon" aria-label="Close" onClick={() => dialog.current?.close()}>
            <X />
          </button>
        </header>
        {props.children}
      </div>
    </dialog>
  );
}

/** The frame of the screens that come before the wallet is open. */
export function Doorway(props: { title: string; lead?: string; children?: ComponentChildren }) {
  useLayoutEffect(() => void scrollTo(0, 0), [props.title]);
  return (
    <main class="doorway">
      <img src="/icon.svg" alt="" width="52" height="52" />
      <h1>{props.title}</h1>
      {props.lead && <p class="lead">{props.lead}</p>}
      {props.children && <div class="card stack">{props.children}</div>}
    </main>
  );
}
