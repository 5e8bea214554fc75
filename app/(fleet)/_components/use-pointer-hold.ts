import { useEffect, useState } from "react";

/** Long enough to cover a slip off the edge, or the gap between two taps. */
const RELEASE_MS = 1000;

/** True while the pointer is on an element marked `data-holds-still`, or on a menu. */
export function usePointerHold() {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    let release: ReturnType<typeof setTimeout> | undefined;
    function movedTo(target: EventTarget | null) {
      if ((target as Element | null)?.closest?.("[data-holds-still], [role=menu]")) {
        clearTimeout(release);
        release = undefined;
        setHeld(true);
      } else release ??= setTimeout(() => setHeld(false), RELEASE_MS);
    }
    // On the document, because a menu or row that vanishes under the pointer never reports that it was left.
    const mounted = new AbortController();
    document.addEventListener("pointerover", (event) => movedTo(event.target), { signal: mounted.signal });
    document.addEventListener("pointerout", (event) => movedTo(event.relatedTarget), { signal: mounted.signal });
    return () => mounted.abort();
  }, []);
  return held;
}
