export const BRIDGE_LIBRARIES: string[];
export const LIBRARIES: string[];
export const TEXT_CODEC: string;
export const ALIASES: Record<string, string>;
export function licences(names: string[]): string;
