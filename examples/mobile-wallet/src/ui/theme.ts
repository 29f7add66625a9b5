import { Platform, useColorScheme } from "react-native";

const LIGHT = {
  page: "#f6f4ef",
  card: "#ffffff",
  line: "#e7e3d9",
  edge: "#918a7a",
  text: "#201c14",
  muted: "#665f50",
  gold: "#f4b728",
  onGold: "#231a04",
  ink: "#211d15",
  inkRaised: "#3b352a",
  onInk: "#fbf8f0",
  onInkMuted: "#bdb5a3",
  warn: "#7d5400",
  warnWash: "#fff0c7",
  good: "#17653a",
  goodWash: "#e0f3e7",
  bad: "#a32318",
  badWash: "#fde6e3",
};

const DARK: typeof LIGHT = {
  ...LIGHT,
  page: "#131210",
  card: "#1e1c19",
  line: "#33302a",
  edge: "#7a7365",
  text: "#f2eee5",
  muted: "#b0a898",
  ink: "#29251d",
  inkRaised: "#433d31",
  warn: "#f7ca5e",
  warnWash: "#352b13",
  good: "#7fdba3",
  goodWash: "#172e20",
  bad: "#ffa79d",
  badWash: "#3a1c18",
};

export type Colour = keyof typeof LIGHT;
/** A colour that has a wash to stand on. */
export type Tone = "good" | "warn" | "bad";

export const MONO = Platform.select({ ios: "Menlo", default: "monospace" });
/** Wide enough for a code with a clue key at 4 pixels a module on a desktop's screen. */
export const MAX_WIDTH = 620;
export const GUTTER = 16;

export function useColours(): typeof LIGHT {
  return useColorScheme() === "dark" ? DARK : LIGHT;
}
