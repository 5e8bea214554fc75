import { ChevronLeft, ChevronRight } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { type ReactNode, useRef, useState } from "react";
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
  tools?: ReactNode;
  children: ReactNode;
};

/** Goes around a page of rows. */
export function Pager({ pages, next, loading, tools, children }: PagerProps) {
  const top = useRef<HTMLDivElement>(null);
  function forward() {
    if (next !== undefined && !loading) pages.forward(next);
    top.current?.scrollIntoView({ block: "nearest" });
  }
  return (
    <>
      {(pages.cursor !== undefined || next !== undefined) && (
        <div ref={top} className="flex flex-wrap items-center gap-2 border-b px-4 py-2">
          {tools}
          <div className="ml-auto flex gap-2 max-md:w-full max-md:*:grow">
            <Button size="sm" disabled={pages.cursor === undefined} onClick={() => pages.go(null)}>
              First
            </Button>
            <Button size="sm" icon={ChevronLeft} disabled={!pages.hasPrevious} onClick={pages.back}>
              Previous
            </Button>
            <Button size="sm" disabled={next === undefined} onClick={forward}>
              Next <ChevronRight />
            </Button>
          </div>
        </div>
      )}
      {children}
      {next !== undefined && (
        <div className="flex justify-center border-t p-2">
          <Button size="sm" onClick={forward}>
            Next page
          </Button>
        </div>
      )}
    </>
  );
}
