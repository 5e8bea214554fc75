import { ChevronLeft, ChevronRight } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { Button } from "@/app/ui/button";

/** Pages by id, so that the last page is as quick as the first. The address keeps the place, for Back and a reload. */
export function usePages(param: string) {
  const [cursor, setCursor] = useQueryState(param, parseAsInteger);
  const [passed, setPassed] = useState<(number | null)[]>([]);
  const earlier = cursor === null ? [] : passed;
  function go(to: number | null, trail: typeof passed = []) {
    setPassed(trail);
    void setCursor(to);
  }
  return {
    cursor: cursor ?? undefined,
    hasPrevious: earlier.length > 0,
    go,
    forward: (to: number) => go(to, [...earlier, cursor]),
    back: () => go(earlier.at(-1) ?? null, earlier.slice(0, -1)),
  };
}

type PagerProps = {
  pages: ReturnType<typeof usePages>;
  /** The cursor of the next page, if there is one. */
  next: number | undefined;
  /** The rows in view are still those of the page before. */
  loading: boolean;
  children?: ReactNode;
};

export function Pager({ pages, next, loading, children }: PagerProps) {
  if (pages.cursor === undefined && next === undefined) return null;
  return (
    <div className="flex flex-wrap items-center gap-2 border-b px-4 py-2">
      {children}
      <div className="ml-auto flex gap-2 max-md:w-full max-md:*:grow">
        <Button size="sm" disabled={pages.cursor === undefined} onClick={() => pages.go(null)}>
          First
        </Button>
        <Button size="sm" icon={ChevronLeft} disabled={!pages.hasPrevious} onClick={pages.back}>
          Previous
        </Button>
        <Button size="sm" disabled={next === undefined} onClick={() => next && !loading && pages.forward(next)}>
          Next <ChevronRight />
        </Button>
      </div>
    </div>
  );
}
