import { useEffect, useState } from "react";

/** Whether `subject` has stayed the same for `ms`. `null` is never stuck. */
export function useStuck(subject: unknown, ms: number): boolean {
  const [isStuck, setIsStuck] = useState(false);
  useEffect(() => {
    if (subject === null) return;
    const timer = setTimeout(() => setIsStuck(true), ms);
    return () => {
      clearTimeout(timer);
      setIsStuck(false);
    };
  }, [subject, ms]);
  return isStuck;
}
