import { View } from "react-native";
import { Path, Svg } from "react-native-svg";

import { useColours, type Colour, type Tone } from "./theme";

const STROKES = {
  back: "M15 5l-7 7 7 7",
  check: "M5 13l4.5 4.5L19 7",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  cross: "M6 6l12 12M18 6L6 18",
  drop: "M12 3c3.5 4.5 6 7.5 6 11.5a6 6 0 0 1-12 0C6 10.5 8.5 7.5 12 3",
  eye: "M2.5 12c5-9 14-9 19 0-5 9-14 9-19 0M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  hidden: "M3 9c4.3 6.2 13.7 6.2 18 0M12 14v4M6.8 12.8 4.7 16M17.2 12.8l2.1 3.2",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.5 12.5 20 4M16.5 7.5l3 3",
  next: "M9 5l7 7-7 7",
  plus: "M12 5v14M5 12h14",
  receive: "M17 7L7 17M16 17H7V8",
  refresh: "M19.5 14a8 8 0 1 1-1-6.5M19.5 3v5h-5",
  scan: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M8 12h8",
  send: "M7 17L17 7M8 7h9v9",
  servers: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.1M8 17h.1",
  settings:
    "M4 7h9M19 7h1M16 4.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M4 17h1M11 17h9M8 14.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
};

export type IconName = keyof typeof STROKES;

export function Icon(props: { name: IconName; colour?: Colour; size?: number }) {
  const { name, colour = "text", size = 20 } = props;
  const stroke = useColours()[colour];
  return (
    <View aria-hidden>
      <Svg width={size} height={size} viewBox="0 0 24 24">
        <Path
          d={STROKES[name]}
          fill="none"
          stroke={stroke}
          strokeWidth={2}
          strokeLinecap="round"
          strokeLinejoin="round"
        />
      </Svg>
    </View>
  );
}

/** An icon on a disc. */
export function Badge({ name, tone, size = 40 }: { name: IconName; tone?: Tone; size?: number }) {
  const backgroundColor = useColours()[tone ? (`${tone}Wash` as const) : "line"];
  return (
    <View style={{ padding: size / 4, borderRadius: size / 2, backgroundColor }}>
      <Icon name={name} colour={tone} size={size / 2} />
    </View>
  );
}

export function Logo({ size }: { size: number }) {
  const backgroundColor = useColours().gold;
  return (
    <View style={{ padding: size / 8, borderRadius: size * 0.28, backgroundColor }}>
      <Icon name="hidden" colour="onGold" size={size * 0.75} />
    </View>
  );
}
