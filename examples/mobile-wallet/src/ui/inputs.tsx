/** What the user types in and chooses from. */

import { useState, type ReactNode } from "react";
import { Pressable, StyleSheet, TextInput, View, type TextInputProps } from "react-native";

import { Label, styles } from "./layout";
import { useColours } from "./theme";

const own = StyleSheet.create({
  field: { gap: 6 },
  box: { gap: 0, borderRadius: 14, borderWidth: 1, paddingRight: 4 },
  input: { flex: 1, minWidth: 0, minHeight: 48, padding: 12, fontSize: 16 },
  // The box shows the focus.
  noOutline: { outlineStyle: "solid", outlineWidth: 0 },
  lines: { minHeight: 140, textAlignVertical: "top" },
  segments: { flexDirection: "row", padding: 3, borderRadius: 14 },
  segment: { flex: 1, minHeight: 40, borderRadius: 11, justifyContent: "center" },
});

interface FieldProps extends TextInputProps {
  label: string;
  hint?: string;
  /** Takes the place of the hint. */
  error?: string;
  /** Small buttons at the end of the box. */
  children?: ReactNode;
}

/** No keyboard or browser is invited to correct, suggest or remember what is typed here. */
export function Field({ label, hint, error, children, ...input }: FieldProps) {
  const { text, muted, edge, line, card, page, bad } = useColours();
  const [hasFocus, setHasFocus] = useState(false);
  const borderColor = error ? bad : input.readOnly ? line : hasFocus ? text : edge;
  const backgroundColor = input.readOnly ? page : card;
  const note = error ?? hint;
  return (
    <View style={own.field}>
      <Label kind="small" colour="text" style={{ fontWeight: "600" }}>
        {label}
      </Label>
      <View style={[styles.row, own.box, { borderColor, backgroundColor }]}>
        <TextInput
          aria-label={label}
          autoCapitalize="none"
          autoComplete="off"
          autoCorrect={false}
          spellCheck={false}
          importantForAutofill="no"
          placeholderTextColor={muted}
          onFocus={() => setHasFocus(true)}
          onBlur={() => setHasFocus(false)}
          style={[own.input, own.noOutline, input.multiline && own.lines, { color: text }]}
          {...input}
        />
        {children}
      </View>
      {note !== undefined && (
        <Label kind="small" colour={error ? "bad" : "muted"} role={error ? "alert" : undefined}>
          {note}
        </Label>
      )}
    </View>
  );
}

interface SegmentsProps<T extends string> {
  label: string;
  titles: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
  disabled?: boolean;
}

/** A choice of one from a few, side by side. */
export function Segments<T extends string>(props: SegmentsProps<T>) {
  const { label, titles, value, onChange, disabled } = props;
  const { line, card } = useColours();
  return (
    <View role="radiogroup" aria-label={label} style={[own.segments, { backgroundColor: line }]}>
      {(Object.keys(titles) as T[]).map((option) => (
        <Pressable
          key={option}
          role="radio"
          aria-checked={option === value}
          disabled={disabled}
          onPress={() => option !== value && onChange(option)}
          style={[own.segment, option === value && { backgroundColor: card }]}
        >
          <Label
            colour={option === value ? "text" : "muted"}
            style={[styles.centred, { fontWeight: "600" }]}
          >
            {titles[option]}
          </Label>
        </Pressable>
      ))}
    </View>
  );
}
