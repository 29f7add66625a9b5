import { Pressable, StyleSheet, View } from "react-native";

import { Icon } from "./icon";
import { Label } from "./layout";
import { useColours } from "./theme";

const TITLES = { receive: "Receive", pay: "Pay", history: "History", servers: "Servers" };

export type Tab = keyof typeof TITLES;

const own = StyleSheet.create({
  bar: { flexDirection: "row", borderTopWidth: 1 },
  tab: { flex: 1, alignItems: "center", paddingVertical: 8, gap: 2 },
  pill: { paddingHorizontal: 18, paddingVertical: 4, borderRadius: 14 },
});

export function Tabs({ current, onChange }: { current: Tab; onChange: (tab: Tab) => void }) {
  const { line, gold, page } = useColours();
  return (
    <View role="tablist" style={[own.bar, { borderColor: line }]}>
      {(Object.keys(TITLES) as Tab[]).map((tab) => {
        const chosen = tab === current;
        return (
          <Pressable
            key={tab}
            role="tab"
            aria-selected={chosen}
            onPress={() => onChange(tab)}
            style={own.tab}
          >
            <View style={[own.pill, { backgroundColor: chosen ? gold : page }]}>
              <Icon name={tab} colour={chosen ? "onGold" : "muted"} />
            </View>
            <Label kind="small" colour={chosen ? "text" : "muted"}>
              {TITLES[tab]}
            </Label>
          </Pressable>
        );
      })}
    </View>
  );
}
