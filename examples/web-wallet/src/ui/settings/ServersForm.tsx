import { useSignal } from "@preact/signals";
import {
  checkServers,
  ServerError,
  type CheckedServers,
  type Network,
  type Servers,
} from "../../wallet/servers";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";

interface ServersFormProps {
  network: Network;
  initial: Servers;
  action: string;
  onChecked(checked: CheckedServers): Promise<unknown>;
  onBack?: () => void;
}

const FIELDS: Record<keyof Servers, { label: string; hint: string }> = {
  detector: { label: "Detector", hint: "Finds your payments, and serves blocks." },
  lightwalletd: {
    label: "Light-wallet server",
    hint: "Another operator's, over gRPC-web. With it, neither can lie alone.",
  },
  faucet: { label: "Faucet", hint: "The demo chain, which gives out test coins." },
  saplingParameters: {
    label: "Sapling parameters",
    hint: "A folder with both files. Only Sapling payments need it.",
  },
};

export function ServersForm({ network, initial, action, onChecked, onBack }: ServersFormProps) {
  const urls = {
    detector: useSignal(initial.detector),
    lightwalletd: useSignal(initial.lightwalletd),
    faucet: useSignal(initial.faucet),
    saplingParameters: useSignal(initial.saplingParameters),
  };
  const fault = useSignal<ServerError | undefined>(undefined);
  const fields = (Object.keys(FIELDS) as (keyof Servers)[]).filter(
    (field) => field !== "faucet" || network === "regtest",
  );

  async function check(): Promise<void> {
    fault.value = undefined;
    const typed = { ...initial };
    for (const field of fields) typed[field] = urls[field].value;
    try {
      await onChecked(await checkServers(network, typed));
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      fault.value = error;
    }
  }

  return (
    <Form task={useTask()} action={action} onSubmit={check} onBack={onBack}>
      {fields.map((field) => (
        <Field
          key={field}
          {...FIELDS[field]}
          kind="url"
          placeholder={field === "detector" ? "https://" : "Optional"}
          value={urls[field]}
          error={fault.value?.field === field ? fault.value.message : undefined}
        />
      ))}
    </Form>
  );
}
