/** Text, and the boxes that hold it. */

import { Children, type ReactNode } from "react";
import { StyleSheet, Text, View, type TextProps, type ViewProps } from "react-native";

import { explain } from "../format";
import { GUTTER, MONO, useColours, type Colour, type Tone } from "./theme";

const type = StyleSheet.create({
  figure: { fontSize: 32, lineHeight: 40, fontWeight: "700", letterSpacing: -0.6 },
  title: { fontSize: 18, lineHeight: 24, fontWeight: "700" },
  strong: { fontSize: 16, lineHeight: 22, fontWeight: "600" },
  body: { fontSize: 15, lineHeight: 21 },
  small: { fontSize: 13, lineHeight: 18 },
  mono: { fontSize: 13, lineHeight: 18, fontFamily: MONO },
});

export const styles = StyleSheet.create({
  fill: { flex: 1 },
  row: { flexDirection: "row", alignItems: "center", gap: 12 },
  stack: { gap: 8 },
  centred: { textAlign: "center" },
  pressed: { opacity: 0.65 },
  /** What a screen is about, centred above the rest. */
  hero: { alignItems: "center", gap: 6, paddingVertical: 8 },
});

const own = StyleSheet.create({
  card: { padding: GUTTER, gap: 12, borderRadius: 18, borderWidth: 1 },
  list: { paddingVertical: 0, gap: 0 },
  fact: { paddingVertical: 12, alignItems: "flex-start" },
  value: { flex: 1, alignItems: "flex-end", gap: 2 },
  right: { textAlign: "right", maxWidth: "100%" },
  notice: { padding: 14, gap: 10, borderRadius: 14 },
  words: { gap: 2 },
});

export function Label(props: TextProps & { kind?: keyof typeof type; colour?: Colour }) {
  const { kind = "body", colour = kind === "small" ? "muted" : "text", style, ...rest } = props;
  return (
    <Text
      role={kind === "title" ? "heading" : undefined}
      style={[type[kind], { color: useColours()[colour] }, style]}
      {...rest}
    />
  );
}

export function Card({ style, ...rest }: ViewProps) {
  const { card, line } = useColours();
  return <View style={[own.card, { backgroundColor: card, borderColor: line }, style]} {...rest} />;
}

/** A card with a line between its children. */
export function List({ children }: { children: ReactNode }) {
  const { line } = useColours();
  return (
    <Card style={own.list}>
      {Children.toArray(children).map((child, index) => (
        <View key={index} style={index > 0 && { borderTopWidth: 1, borderColor: line }}>
          {child}
        </View>
      ))}
    </Card>
  );
}

interface FactProps {
  name: string;
  value: string;
  kind?: "body" | "strong" | "mono";
  note?: string;
}

/** A line of a `List`, with a name on the left and its value on the right. */
export function Fact({ name, value, kind, note }: FactProps) {
  return (
    <View role="group" aria-label={name} style={[styles.row, own.fact]}>
      <Label colour="muted">{name}</Label>
      <View style={own.value}>
        <Label kind={kind} selectable style={[own.right, { lineHeight: type.body.lineHeight }]}>
          {value}
        </Label>
        {note !== undefined && (
          <Label kind="small" style={own.right}>
            {note}
          </Label>
        )}
      </View>
    </View>
  );
}

interface NoticeProps {
  tone: Tone;
  title: string;
  children: ReactNode;
  /** Buttons for what can be done about it. */
  actions?: ReactNode;
}

export function Notice({ tone, title, children, actions }: NoticeProps) {
  return (
    <View role="alert" style={[own.notice, { backgroundColor: useColours()[`${tone}Wash`] }]}>
      <View style={own.words}>
        <Label kind="strong" colour={tone}>
          {title}
        </Label>
        <Label kind="small" colour="text">
          {children}
        </Label>
      </View>
      {actions && <View style={styles.row}>{actions}</View>}
    </View>
  );
}

/** Shows an error, if there is one. */
export function Failure({ title, error }: { title: string; error: unknown }) {
  if (error === undefined || error === null) return null;
  return (
    <Notice tone="bad" title={title}>
      {explain(error)}
    </Notice>
  );
}
