import { useEffect, useEffectEvent, useRef } from "react";
import { toggleTheme } from "@/app/_lib/theme";
import { useGoTo } from "@/app/_lib/unsaved";
import { usePages } from "./pages";

const SEQUENCE_MS = 1500;
const TAKES_KEYS = "input:not([type=checkbox],[type=radio]), textarea, select, [role=dialog], [role=menu]";

export function useShortcuts({ onSearch, onHelp }: { onSearch: () => void; onHelp: () => void }) {
  const goTo = useGoTo();
  const pages = usePages();
  const goUntil = useRef(0);

  function actionFor(event: KeyboardEvent): (() => void) | undefined {
    if ((event.metaKey || event.ctrlKey) && event.key === "k") return onSearch;
    if (event.metaKey || event.ctrlKey || event.altKey || (event.target as Element).closest(TAKES_KEYS)) return;
    const going = event.timeStamp < goUntil.current;
    goUntil.current = event.key === "g" ? event.timeStamp + SEQUENCE_MS : 0;
    const page = going && pages.find(({ key }) => key === event.key);
    if (page) return () => goTo(page.href);
    if (event.key === "?") return onHelp;
    if (event.key === "t") return toggleTheme;
    if (event.key === "/") {
      const search = document.querySelector<HTMLElement>("main input[type=search]");
      return search ? () => search.focus() : onSearch;
    }
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
