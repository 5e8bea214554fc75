import { useRouter } from "next/navigation";
import { useEffect } from "react";

/** One for each form on the page that has unsaved changes. */
const guards = new Set<AbortController>();

/** Asks, if leaving would lose changes. */
const mayLeave = () => guards.size === 0 || confirm("Leave without saving your changes?");

/** For what cannot be taken back by the time that the browser would ask, such as signing out. */
export function agreeToLeave(): boolean {
  if (!mayLeave()) return false;
  for (const guard of guards) guard.abort();
  return true;
}

/** `router.push`, for the keyboard's ways to another page. */
export function useGoTo() {
  const router = useRouter();
  return (href: string) => void (mayLeave() && router.push(href));
}

/** While `unsaved`, a link, Back, a reload and `useGoTo` all ask first. */
export function useLeaveGuard(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    const guard = new AbortController();
    guards.add(guard);
    const first = { capture: true, signal: guard.signal };
    const here = { state: history.state, url: location.pathname + location.search };

    function askOnLink(event: MouseEvent) {
      const leaving = (event.target as Element).closest("a[href^='/']") && !event.ctrlKey && !event.metaKey;
      if (!leaving || mayLeave()) return;
      event.preventDefault();
      event.stopPropagation();
    }
    // Back cannot be cancelled, so the router is kept from hearing of it and the address is put back.
    function askOnBack(event: PopStateEvent) {
      if (location.pathname + location.search === here.url || mayLeave()) return;
      event.stopImmediatePropagation();
      history.pushState(here.state, "", here.url);
    }
    addEventListener("beforeunload", (event) => event.preventDefault(), first);
    addEventListener("click", askOnLink, first);
    addEventListener("popstate", askOnBack, first);
    return () => {
      guard.abort();
      guards.delete(guard);
    };
  }, [unsaved]);
}
