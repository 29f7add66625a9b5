/** What the user presses. */

import { setStringAsync } from "expo-clipboard";
import { useState } from "react";
import { ActivityIndicator, Pressable, StyleSheet, View } from "react-native";

import { Badge, Icon, type IconName } from "./icon";
import { Label, styles } from "./layout";
import { useColours, type Colour, type Tone } from "./theme";
import { useStuck } from "./use-stuck";

const DOUBLE_TAP_MS = 600;

const LOOKS = {
  primary: { face: "gold", rim: "gold", ink: "onGold" },
  plain: { face: "card", rim: "line", ink: "text" },
  danger: { face: "bad", rim: "bad", ink: "card" },
  onInk: { face: "inkRaised", rim: "inkRaised", ink: "onInk" },
} satisfies Record<string, Record<string, Colour>>;

const own = StyleSheet.create({
  button: {
    minHeight: 48,
    borderRadius: 14,
    borderWidth: 1,
    paddingHorizontal: 12,
    justifyContent: "center",
    gap: 8,
  },
  disabled: { opacity: 0.45 },
  target: { minWidth: 44, height: 44, alignItems: "center", justifyContent: "center" },
  link: { paddingVertical: 12 },
});

interface ButtonProps {
  title: string;
  onPress: () => void;
  icon?: IconName;
  look?: keyof typeof LOOKS;
  /** Share a row equally with its other buttons. */
  fill?: boolean;
  disabled?: boolean;
  busy?: boolean;
  /** It appears where another button was, so the second half of a double tap must not press it. */
  guarded?: boolean;
}

export function Button(props: ButtonProps) {
  const { title, onPress, icon, look = "plain", fill, disabled, busy, guarded } = props;
  const isSettled = useStuck(guarded ? title : null, DOUBLE_TAP_MS);
  const colours = useColours();
  const { face, rim, ink } = LOOKS[look];
  return (
    <Pressable
      role="button"
      disabled={disabled || busy || (guarded && !isSettled)}
      aria-busy={busy}
      onPress={onPress}
      style={({ pressed }) => [
        styles.row,
        own.button,
        { backgroundColor: colours[face], borderColor: colours[rim] },
        fill && styles.fill,
        disabled && own.disabled,
        pressed && styles.pressed,
      ]}
    >
      {busy && <ActivityIndicator aria-hidden color={colours[ink]} />}
      {icon && !busy && <Icon name={icon} colour={ink} />}
      <Label kind="strong" colour={ink}>
        {title}
      </Label>
    </Pressable>
  );
}

/** A button that is only an icon, or only a short word. */
export function SmallButton(props: { title: string; icon?: IconName; onPress: () => void }) {
  const { title, icon, onPress } = props;
  return (
    <Pressable
      role="button"
      aria-label={title}
      onPress={onPress}
      style={({ pressed }) => [own.target, pressed && styles.pressed]}
    >
      {icon ? (
        <Icon name={icon} size={22} />
      ) : (
        <Label kind="strong" colour="warn" style={{ paddingHorizontal: 8 }}>
          {title}
        </Label>
      )}
    </Pressable>
  );
}

export function CopyButton({ text, ...button }: Omit<ButtonProps, "onPress"> & { text?: string }) {
  const [last, setLast] = useState<{ text: string; isCopied: boolean }>();
  const outcome = last?.text === text ? last : undefined;
  async function copy() {
    if (text) setLast({ text, isCopied: await setStringAsync(text).catch(() => false) });
  }
  return (
    <Button
      {...button}
      title={outcome ? (outcome.isCopied ? "Copied" : "Could not copy") : button.title}
      icon={outcome?.isCopied ? "check" : "copy"}
      disabled={!text}
      onPress={() => void copy()}
    />
  );
}

interface LinkProps {
  icon: IconName;
  tone?: Tone;
  title: string;
  detail: string;
  onPress: () => void;
}

/** A line of a `List` that leads to another screen. */
export function Link({ icon, tone, title, detail, onPress }: LinkProps) {
  return (
    <Pressable
      role="button"
      aria-label={title}
      onPress={onPress}
      style={({ pressed }) => [styles.row, own.link, pressed && styles.pressed]}
    >
      <Badge name={icon} tone={tone} />
      <View style={styles.fill}>
        <Label kind="strong">{title}</Label>
        <Label kind="small">{detail}</Label>
      </View>
      <Icon name="next" colour="muted" size={16} />
    </Pressable>
  );
}
