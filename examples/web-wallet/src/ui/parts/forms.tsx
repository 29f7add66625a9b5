/** Forms and their controls. */

import type { Signal } from "@preact/signals";
import { Check, Copy, LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { Notice } from "./display";
import type { Task } from "./useTask";

interface FormProps {
  task: Task;
  /** The label of the button that submits it. */
  action: string;
  onSubmit: () => Promise<unknown>;
  onBack?: () => void;
  isDangerous?: boolean;
  children?: ComponentChildren;
}

export function Form({ task, action, onSubmit, onBack, isDangerous, children }: FormProps) {
  const isBusy = task.isBusy.value;
  return (
    <form
      class="stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        task.run(onSubmit);
      }}
    >
      {children}
      <Problem text={task.error.value} />
      <div class="buttons">
        {onBack && (
          <button type="button" onClick={onBack}>
            Back
          </button>
        )}
        <button class={isDangerous ? "danger" : "primary"} aria-busy={isBusy}>
          {isBusy && <LoaderCircle class="spin" />}
          {action}
        </button>
      </div>
    </form>
  );
}

/** An error, which scrolls into view when it appears. */
export function Problem({ text }: { text: string | undefined }) {
  if (text === undefined) return null;
  return (
    <div key={text} class="problem" ref={reveal}>
      <Notice tone="bad">{text}</Notice>
    </div>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

interface FieldProps {
  label: string;
  value: Signal<string>;
  /** Shown in place of `value`, and read-only. */
  fixed?: string;
  kind?: keyof typeof KINDS;
  hint?: string;
  error?: string;
  placeholder?: string;
  onInput?: () => void;
  /** Buttons or a unit, inside the box. */
  children?: ComponentChildren;
}

const KINDS = {
  text: {},
  code: { class: "code", autocapitalize: "off" },
  url: { inputMode: "url", autocapitalize: "off" },
  amount: { inputMode: "decimal", placeholder: "0.00" },
  height: { inputMode: "numeric" },
  date: { type: "date" },
  password: { type: "password", autocomplete: "current-password" },
  newPassword: { type: "password", autocomplete: "new-password" },
  phrase: { autocapitalize: "off", autocorrect: "off", rows: 6 },
} as const;

export function Field(props: FieldProps) {
  const { label, value, fixed, kind = "text", hint, error, placeholder, onInput, children } = props;
  const id = useId();
  const Control = (kind === "phrase" ? "textarea" : "input") as "input";
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <div class="box">
        <Control
          id={id}
          autocomplete="off"
          // A browser's spelling service would be sent the text.
          spellcheck={false}
          placeholder={placeholder}
          {...(KINDS[kind] as object)}
          value={fixed ?? value.value}
          readOnly={fixed !== undefined}
          aria-invalid={error !== undefined}
          aria-describedby={`${id}-note`}
          onInput={(event) => {
            value.value = event.currentTarget.value;
            onInput?.();
          }}
        />
        {children}
      </div>
      {(error ?? hint) && (
        <p id={`${id}-note`} class={error ? "error" : "hint"} role={error ? "alert" : undefined}>
          {error ?? hint}
        </p>
      )}
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: Record<T & string, string>;
  value: T;
  onChange: (value: T) => void;
  isDisabled?: boolean;
}

/** One of a few options, side by side. */
export function Choice<T extends string>(props: ChoiceProps<T>) {
  const name = useId();
  return (
    <fieldset class="field" disabled={props.isDisabled}>
      <legend>{props.label}</legend>
      <div class="segments">
        {(Object.entries(props.options) as [T, string][]).map(([option, text]) => (
          <label key={option}>
            <input
              type="radio"
              name={name}
              checked={option === props.value}
              onChange={() => props.onChange(option)}
            />
            {text}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function Checkbox(props: { value: Signal<boolean>; children: ComponentChildren }) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={props.value.value}
        onChange={(event) => (props.value.value = event.currentTarget.checked)}
      />
      <span>{props.children}</span>
    </label>
  );
}

/** A button that shows its task's progress and failure. */
export function TaskButton(props: { task: Task; work: () => Promise<unknown>; label: string }) {
  const isBusy = props.task.isBusy.value;
  return (
    <button type="button" aria-busy={isBusy} onClick={() => props.task.run(props.work)}>
      {isBusy && <LoaderCircle class="spin" />}
      {props.label}
    </button>
  );
}

const COPIED_MS = 1500;

export function CopyButton({ text, what }: { text: string | undefined; what: string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Refused">();
  async function copy(): Promise<void> {
    const done = navigator.clipboard.writeText(text ?? "");
    setOutcome(await done.then(() => "Copied" as const).catch(() => "Refused" as const));
    setTimeout(() => setOutcome(undefined), COPIED_MS);
  }
  return (
    <button type="button" class="small" disabled={!text} aria-label={`Copy ${what}`} onClick={copy}>
      {outcome === "Copied" ? <Check /> : <Copy />}
      <span aria-live="polite">{outcome ?? "Copy"}</span>
    </button>
  );
}
