export const BRIDGE_LIBRARIES: string[];
export const LIBRARIES: string[];
export const ALIASES: Record<string, string>;
export function licences(names: string[]): string;
