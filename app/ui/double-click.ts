import { useEffect } from "react";

/**
 * Drops the second click of a double click in or around a dialog. By then the first has opened, changed or closed it,
 * so the second would land on something that nobody aimed at.
 */
export function useDoubleClickGuard() {
  useEffect(() => {
    let first: { field: Element | null; inDialog: boolean } | undefined;
    function onClick(event: MouseEvent) {
      const target = event.target as Element;
      const aim = {
        field: target.closest("label") ?? target.closest("input"),
        inDialog: !!target.closest("[data-dialog]"),
      };
      if (event.detail === 1) first = aim;
      if (event.detail < 2 || !(aim.inDialog || first?.inDialog)) return;
      if (aim.field && aim.field === first?.field) return;
      event.preventDefault();
      event.stopPropagation();
    }
    addEventListener("click", onClick, { capture: true });
    return () => removeEventListener("click", onClick, { capture: true });
  }, []);
}
