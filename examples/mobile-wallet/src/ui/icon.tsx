import { Path, Svg } from "react-native-svg";

import { useColours, type Colour } from "./theme";

const STROKES = {
  receive: "M12 4v11M7 10l5 5 5-5M5 20h14",
  pay: "M7 17L17 7M8 7h9v9",
  history: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
  servers: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.1M8 17h.1",
  scan: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M8 12h8",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  check: "M5 13l4.5 4.5L19 7",
  refresh: "M19.5 14a8 8 0 1 1-1-6.5M19.5 3v5h-5",
};

export type IconName = keyof typeof STROKES;

export function Icon(props: { name: IconName; colour?: Colour; size?: number }) {
  const { name, colour = "text", size = 20 } = props;
  return (
    <Svg width={size} height={size} viewBox="0 0 24 24" aria-hidden>
      <Path
        d={STROKES[name]}
        fill="none"
        stroke={useColours()[colour]}
        strokeWidth={2}
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </Svg>
  );
}
