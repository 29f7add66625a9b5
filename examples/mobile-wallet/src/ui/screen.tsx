/** The frame of every screen but the first. */

import { useEffect, type ReactNode } from "react";
import {
  ActivityIndicator,
  BackHandler,
  Platform,
  ScrollView,
  StyleSheet,
  View,
} from "react-native";

import { SmallButton } from "./buttons";
import { Label, styles } from "./layout";
import { GUTTER, useColours } from "./theme";

const own = StyleSheet.create({
  bar: { height: 56, paddingHorizontal: 6, gap: 0 },
  side: { width: 44 },
  body: { flexGrow: 1, paddingHorizontal: GUTTER, paddingTop: 4, paddingBottom: GUTTER, gap: 16 },
  footer: { padding: GUTTER, paddingTop: 10, gap: 10 },
  middle: { flex: 1, alignItems: "center", justifyContent: "center", gap: 12, padding: GUTTER },
});

interface ScreenProps {
  title?: string;
  onBack?: () => void;
  /** Stays in view however short the screen is, so errors and the main button belong here. */
  footer?: ReactNode;
  children: ReactNode;
}

export function Screen({ title, onBack, footer, children }: ScreenProps) {
  useEffect(() => {
    if (!onBack || Platform.OS !== "android") return;
    const subscription = BackHandler.addEventListener("hardwareBackPress", () => {
      onBack();
      return true;
    });
    return () => subscription.remove();
  }, [onBack]);

  return (
    <View style={styles.fill}>
      {title !== undefined && (
        <View style={[styles.row, own.bar]}>
          <View style={own.side}>
            {onBack && <SmallButton title="Back" icon="back" onPress={onBack} />}
          </View>
          <Label kind="title" style={[styles.fill, styles.centred]}>
            {title}
          </Label>
          <View style={own.side} />
        </View>
      )}
      <ScrollView contentContainerStyle={own.body} keyboardShouldPersistTaps="handled">
        {children}
      </ScrollView>
      {footer && <View style={own.footer}>{footer}</View>}
    </View>
  );
}

/** Puts its children in the middle of the room that is left. */
export function Middle({ children }: { children: ReactNode }) {
  return <View style={own.middle}>{children}</View>;
}

export function Waiting({ children }: { children?: string }) {
  return (
    <Middle>
      <ActivityIndicator size="large" color={useColours().gold} />
      {children && (
        <Label colour="muted" style={styles.centred}>
          {children}
        </Label>
      )}
    </Middle>
  );
}
