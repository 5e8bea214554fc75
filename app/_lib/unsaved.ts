import { useRouter } from "next/navigation";
import { useEffect } from "react";

/** The history entry of the form that has unsaved changes, if there is one. */
let guarded: { state: unknown; url: string } | undefined;

const address = () => location.pathname + location.search;

/** Asks, if leaving would lose changes. */
const mayLeave = () => !guarded || confirm("Leave without saving your changes?");

function askOnLink(event: MouseEvent) {
  const leaving = (event.target as Element).closest("a[href^='/']:not([target])") && !event.ctrlKey && !event.metaKey;
  if (!leaving || mayLeave()) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Back cannot be cancelled, so the router is kept from hearing of it and the address is put back. */
function askOnBack(event: PopStateEvent) {
  if (!guarded || guarded.url === address() || mayLeave()) return;
  event.stopImmediatePropagation();
  history.pushState(guarded.state, "", guarded.url);
}

// The shell loads this before the router starts to listen, and the first listener hears first.
if (typeof window !== "undefined") {
  addEventListener("popstate", askOnBack);
  addEventListener("click", askOnLink, { capture: true });
  addEventListener("beforeunload", (event) => guarded && event.preventDefault());
}

/** While `unsaved`, a link, Back, a reload and `useGoTo` all ask first. */
export function useLeaveGuard(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    guarded = { state: history.state, url: address() };
    return () => {
      guarded = undefined;
    };
  }, [unsaved]);
}

/** `router.push`, for the keyboard's ways to another page. */
export function useGoTo() {
  const router = useRouter();
  return (href: string) => void (mayLeave() && router.push(href));
}

/** For what cannot be taken back by the time that the browser would ask, such as signing out. */
export function agreeToLeave(): boolean {
  if (mayLeave()) guarded = undefined;
  return !guarded;
}
