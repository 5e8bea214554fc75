import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { useLayoutEffect, useRef, useState } from "react";
import type { ListProps, RowProps } from "./row-parts";

/** Picks the rows of a fixed-height list that are near the viewport, and the space to leave for the others. */
export function useVirtualRows<List extends HTMLElement>({ rows, selection }: ListProps, rowHeight: number) {
  const listRef = useRef<List>(null);
  const [listTop, setListTop] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setListTop(Math.round((listRef.current?.getBoundingClientRect().top ?? 0) + scrollY));
    const observer = new ResizeObserver(measure);
    observer.observe(document.body);
    measure();
    return () => observer.disconnect();
  }, []);

  const items = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => rowHeight,
    scrollMargin: listTop,
    overscan: 8,
    useFlushSync: false,
  }).getVirtualItems();
  const first = items[0]?.index ?? 0;
  const end = first + items.length;
  const visible = rows.slice(first, end).map(
    (instance, index): RowProps => ({
      instance,
      position: first + index + 1,
      selected: !!selection?.allowed.has(instance.id) && selection.ids.has(instance.id),
      onSelect: selection?.allowed.has(instance.id) ? selection.set : undefined,
    }),
  );
  return { listRef, visible, above: first * rowHeight, below: (rows.length - end) * rowHeight };
}
