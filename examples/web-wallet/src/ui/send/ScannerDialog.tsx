import { useEffect, useRef, useState } from "preact/hooks";
import { explain } from "../../format";
import { scan } from "../../scanner/camera";
import { Dialog, Notice } from "../parts/display";

interface ScannerDialogProps {
  /** Rejects a code that will not do. The camera then keeps looking. */
  check(text: string): Promise<unknown>;
  onRead(text: string): void;
  onClose(): void;
}

export function ScannerDialog({ check, onRead, onClose }: ScannerDialogProps) {
  const video = useRef<HTMLVideoElement>(null);
  const [problem, setProblem] = useState<string>();
  const [hasStopped, setHasStopped] = useState(false);

  useEffect(() => {
    if (!video.current) return;
    const closed = new AbortController();
    const take = (text: string) =>
      check(text).then(
        () => void (closed.signal.aborted || onRead(text)),
        (error: unknown) => setProblem(`That code cannot be paid. ${explain(error)}`),
      );
    scan(video.current, closed.signal, take).catch((error: unknown) => {
      setHasStopped(true);
      setProblem(explain(error));
    });
    return () => closed.abort();
  }, []);

  return (
    <Dialog title="Scan a code" onClose={onClose}>
      {/* Above the picture, so that it is in view on the smallest screen. */}
      {problem && <Notice tone="bad">{problem}</Notice>}
      <video ref={video} hidden={hasStopped} playsInline muted aria-label="Camera view" />
    </Dialog>
  );
}
