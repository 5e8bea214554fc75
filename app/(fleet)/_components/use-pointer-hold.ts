import { useRef, useState } from "react";

/** Long enough to cover a slip off the edge, or the gap between two taps. */
const RELEASE_MS = 1000;

/** `held` is true while the pointer is on the element that takes `holdProps`. */
export function usePointerHold() {
  const [held, setHeld] = useState(false);
  const release = useRef<ReturnType<typeof setTimeout>>(undefined);
  const holdProps = {
    onPointerOver() {
      clearTimeout(release.current);
      setHeld(true);
    },
    onPointerLeave() {
      release.current = setTimeout(() => setHeld(false), RELEASE_MS);
    },
  };
  return { held, holdProps };
}
export type PointerHold = ReturnType<typeof usePointerHold>;
