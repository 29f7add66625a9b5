/** Text, and the boxes that hold it. */

import type { ReactNode } from "react";
import { ScrollView, StyleSheet, Text, View, type TextProps, type ViewProps } from "react-native";

import { GUTTER, MONO, useColours, type Colour } from "./theme";

const type = StyleSheet.create({
  figure: { fontSize: 30, lineHeight: 36, fontWeight: "700" },
  title: { fontSize: 20, lineHeight: 26, fontWeight: "700" },
  strong: { fontSize: 16, lineHeight: 22, fontWeight: "600" },
  body: { fontSize: 15, lineHeight: 21 },
  small: { fontSize: 13, lineHeight: 18 },
  mono: { fontSize: 13, lineHeight: 18, fontFamily: MONO },
});

export const styles = StyleSheet.create({
  fill: { flex: 1 },
  centre: { alignItems: "center" },
  row: { flexDirection: "row", alignItems: "center", gap: 12 },
  page: { padding: GUTTER, gap: 12 },
  card: { padding: GUTTER, gap: 12, borderRadius: 18, borderWidth: 1 },
  notice: { padding: 12, gap: 2, borderRadius: 12 },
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

export function Page({ children }: { children: ReactNode }) {
  return (
    <ScrollView
      contentContainerStyle={styles.page}
      keyboardShouldPersistTaps="handled"
      automaticallyAdjustKeyboardInsets
    >
      {children}
    </ScrollView>
  );
}

export function Card({ style, ...rest }: ViewProps) {
  const { card, line } = useColours();
  return (
    <View style={[styles.card, { backgroundColor: card, borderColor: line }, style]} {...rest} />
  );
}

export function Notice(props: { tone: "warn" | "bad"; title: string; children: ReactNode }) {
  const { tone, title, children } = props;
  return (
    <View role="alert" style={[styles.notice, { backgroundColor: useColours()[`${tone}Wash`] }]}>
      <Label kind="strong" colour={tone}>
        {title}
      </Label>
      <Label kind="small" colour="text">
        {children}
      </Label>
    </View>
  );
}
