import { formatDph, plural } from "@/app/_lib/format";
import { Button } from "@/app/ui/button";
import { Notice } from "@/app/ui/notice";
import { filterHints } from "@/server/vast/filter/hints";
import type { useSearch } from "./use-search";

type SearchNoticesProps = Pick<ReturnType<typeof useSearch>, "workload" | "search" | "query" | "more">;

/** What the offers below are, when they are not simply all that match now. */
export function SearchNotices({ workload, search, query, more }: SearchNoticesProps) {
  if (!query.data) return null;
  const { offers, complete, warnings } = query.data;
  const { best, findBest, showMore } = more;
  const hints = filterHints(search.filter);
  const troubles = new Set([...warnings, ...(best.data?.warnings ?? [])].filter((text) => !hints.includes(text)));
  return (
    <>
      {query.error && (
        <Notice tone="warn" title="The search failed, so these offers may be out of date.">
          {query.error.message}
        </Notice>
      )}
      {[...troubles].map((trouble) => (
        <Notice key={trouble} tone="warn" title={trouble} />
      ))}
      {!complete && troubles.size === 0 && (
        <Notice
          className="max-md:flex-col max-md:items-stretch"
          title={`More offers match than these ${offers.length} cheapest, up to ${formatDph(offers.at(-1)?.dphTotal)}.`}
          actions={
            <>
              {showMore && (
                <Button size="sm" onClick={showMore} className="max-md:grow">
                  Show more
                </Button>
              )}
              {workload && (
                <Button size="sm" loading={best.isFetching} onClick={findBest} className="max-md:grow">
                  Find best value
                </Button>
              )}
            </>
          }
        >
          <span aria-live="polite">
            {best.isFetching && "Asking Vast for each kind of measured hardware, which can take a minute."}
            {!best.isFetching && best.error?.message}
            {!best.isFetching &&
              best.isEnabled &&
              best.data &&
              (best.data.offers.length > 0
                ? `The list includes the ${plural(best.data.offers.length, "offer")} with the lowest cost per unit in the whole market.`
                : "No matching hardware has a measured rate yet.")}
          </span>
        </Notice>
      )}
    </>
  );
}
