/** What the user presses and types in. */

import type { ReactNode } from "react";
import { Pressable, StyleSheet, Switch, TextInput, View, type TextInputProps } from "react-native";

import { Icon, type IconName } from "./icon";
import { Card, Label, styles } from "./layout";
import { useColours } from "./theme";

const own = StyleSheet.create({
  control: { minHeight: 46, borderRadius: 12, borderWidth: 1, paddingHorizontal: 12 },
  button: { justifyContent: "center", gap: 8 },
  choice: { paddingVertical: 10 },
  field: { gap: 4 },
  input: { fontSize: 16 },
  dot: { width: 20, height: 20, borderRadius: 10 },
});

interface ButtonProps {
  title: string;
  onPress: () => void;
  icon?: IconName;
  primary?: boolean;
  /** Share a row equally with its other buttons. */
  fill?: boolean;
}

export function Button({ title, onPress, icon, primary, fill }: ButtonProps) {
  const { gold, card, edge } = useColours();
  const colour = primary ? "onGold" : "text";
  return (
    <Pressable
      role="button"
      onPress={onPress}
      style={({ pressed }) => [
        styles.row,
        own.control,
        own.button,
        fill && styles.fill,
        { backgroundColor: primary ? gold : card, borderColor: primary ? gold : edge },
        pressed && { opacity: 0.7 },
      ]}
    >
      {icon && <Icon name={icon} colour={colour} />}
      <Label kind="strong" colour={colour}>
        {title}
      </Label>
    </Pressable>
  );
}

export function Field({ label, ...input }: TextInputProps & { label: string }) {
  const { text, muted, edge, card } = useColours();
  return (
    <View style={own.field}>
      <Label kind="small">{label}</Label>
      <TextInput
        aria-label={label}
        autoCapitalize="none"
        autoCorrect={false}
        placeholderTextColor={muted}
        style={[own.control, own.input, { color: text, borderColor: edge, backgroundColor: card }]}
        {...input}
      />
    </View>
  );
}

interface SettingProps {
  title: string;
  value: boolean;
  onChange: (value: boolean) => void;
  children: ReactNode;
}

/** A card with a switch. */
export function Setting({ title, value, onChange, children }: SettingProps) {
  const { gold, edge } = useColours();
  return (
    <Card style={styles.row}>
      <View style={styles.fill}>
        <Label kind="strong">{title}</Label>
        {children}
      </View>
      <Switch
        aria-label={title}
        value={value}
        onValueChange={onChange}
        trackColor={{ true: gold, false: edge }}
        thumbColor="#fff"
        // react-native-web's name for the thumb's colour when the switch is on.
        {...{ activeThumbColor: "#fff" }}
      />
    </Card>
  );
}

interface ChoiceProps {
  title: string;
  detail: string;
  aside: string;
  chosen: boolean;
  onPress: () => void;
}

export function Choice({ title, detail, aside, chosen, onPress }: ChoiceProps) {
  const { warn, warnWash, card, line, edge } = useColours();
  return (
    <Pressable
      role="radio"
      aria-checked={chosen}
      onPress={onPress}
      style={[
        styles.row,
        own.control,
        own.choice,
        { backgroundColor: chosen ? warnWash : card, borderColor: chosen ? warn : line },
      ]}
    >
      <View style={[own.dot, { borderWidth: chosen ? 6 : 2, borderColor: chosen ? warn : edge }]} />
      <View style={styles.fill}>
        <View style={styles.row}>
          <Label kind="strong" style={styles.fill}>
            {title}
          </Label>
          <Label kind="small" colour="text">
            {aside}
          </Label>
        </View>
        <Label kind="small">{detail}</Label>
      </View>
    </Pressable>
  );
}
