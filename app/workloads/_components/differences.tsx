import clsx from "clsx";
import { diffLines } from "diff";
import { inPageWords } from "@/app/_lib/page-words";
import type { Difference } from "@/server/core/workloads/history";
import { LABELS } from "./labels";

/** Past this many changed lines, the whole of both texts is shown, since matching them would hold the page up. */
const MOST_EDITS = 300;
const LOOKS = {
  removed: { sign: "−", color: "bg-danger/8", Tag: "del" },
  added: { sign: "+", color: "bg-ok/10", Tag: "ins" },
  same: { sign: "", color: "text-muted", Tag: "div" },
} as const;

export const fieldLabel = (field: string) =>
  inPageWords(field, { ...LABELS, commands: "Commands", health: "Health check", registry: "Registry" });

function partsOf({ before, after }: Difference): [keyof typeof LOOKS, string][] {
  const options = { maxEditLength: MOST_EDITS, ignoreNewlineAtEof: true };
  const parts = before !== null && after !== null ? diffLines(before, after, options) : undefined;
  if (parts) return parts.map(({ added, removed, value }) => [added ? "added" : removed ? "removed" : "same", value]);
  const both = [["removed", before] as const, ["added", after] as const];
  return both.flatMap(([kind, text]) => (text === null ? [] : [[kind, text]]));
}

export function Differences({ differences }: { differences: Difference[] }) {
  if (differences.length === 0) return <p className="text-muted">Nothing that a worker runs differs.</p>;
  return (
    <dl className="grid items-baseline gap-x-4 gap-y-1 sm:grid-cols-[12rem_minmax(0,1fr)] sm:gap-y-2">
      {differences.map((difference) => (
        <div key={difference.field} className="contents">
          <dt className="wrap-anywhere text-muted">{fieldLabel(difference.field)}</dt>
          <dd className="min-w-0 overflow-clip rounded-md max-sm:mb-1.5">
            {difference.hidden
              ? `Hidden value, ${difference.change}`
              : partsOf(difference).map(([kind, text], index) => {
                  const { sign, color, Tag } = LOOKS[kind];
                  return (
                    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of two fixed texts never move
                    <Tag key={index} className={clsx("flex px-2 py-0.5 font-mono text-xs no-underline", color)}>
                      <span className="w-4 shrink-0 select-none">{sign}</span>
                      <span className="wrap-anywhere min-w-0 whitespace-pre-wrap">{text}</span>
                    </Tag>
                  );
                })}
          </dd>
        </div>
      ))}
    </dl>
  );
}
