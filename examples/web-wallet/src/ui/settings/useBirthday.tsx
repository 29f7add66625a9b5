import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { formatCount } from "../../format";
import type { Reach } from "../../wallet/servers";
import { Choice, Field } from "../parts/forms";

const HINT = "From before the wallet's first payment. Earlier is safe, only slower.";
const ANY_BLOCK: Reach = { firstHeight: 1, tipHeight: 2 ** 31 };

/** The fields that ask for a birthday. `read` throws if they hold none that will do. */
export function useBirthday(
  initial: number | Date | undefined,
  { firstHeight, tipHeight }: Reach = ANY_BLOCK,
): { fields: ComponentChildren; read(): number | Date } {
  const form = useSignal<"date" | "height">(typeof initial === "number" ? "height" : "date");
  const date = useSignal(initial instanceof Date ? localDay(initial) : "");
  const height = useSignal(typeof initial === "number" ? String(initial) : "");

  function read(): number | Date {
    if (form.value === "date") {
      const day = new Date(`${date.value}T00:00`);
      if (!(day.getTime() >= 0)) throw new Error("Enter the day on which the wallet was made.");
      if (day > new Date()) throw new Error("That day is in the future.");
      return day;
    }
    const digits = height.value.replace(/[\s,]/g, "");
    if (!/^\d+$/.test(digits)) throw new Error("Write the block height in digits.");
    const block = Number(digits);
    if (block > tipHeight) throw new Error("The chain has not reached that block yet.");
    if (block < firstHeight) {
      throw new Error(`The servers' first block is ${formatCount(firstHeight)}.`);
    }
    return block;
  }

  const fields = (
    <>
      <Choice
        label="Birthday"
        options={{ date: "By date", height: "By block" }}
        value={form.value}
        onChange={(choice) => (form.value = choice)}
      />
      {form.value === "date" ? (
        <Field key="date" label="Date" kind="date" value={date} hint={HINT} />
      ) : (
        <Field key="height" label="Block height" kind="height" value={height} hint={HINT} />
      )}
    </>
  );
  return { fields, read };
}

/** As a date input takes it. */
function localDay(time: Date): string {
  return new Date(time.getTime() - 60_000 * time.getTimezoneOffset()).toISOString().slice(0, 10);
}
