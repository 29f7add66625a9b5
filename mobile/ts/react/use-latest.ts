import { useLayoutEffect, useRef, type RefObject } from "react";

/** The last rendered value, for work that must not restart whenever a callback is a new one. */
export function useLatest<T>(value: T): RefObject<T> {
  const latest = useRef(value);
  useLayoutEffect(() => {
    latest.current = value;
  });
  return latest;
}
