import clsx from "clsx";
import { memo } from "react";
import { formatDateTime, formatTimeOfDay } from "@/app/_lib/format";

const SEVERE = /\b(error|fatal|panic(ked)?)\b/i;
const WARNING = /\bwarn(ing)?\b/i;

interface LineProps {
  /** A line that has not ended has no time yet. */
  at?: string;
  source: string;
  text: string;
  showSource: boolean;
  search: string | undefined;
}

export const Line = memo(function Line({ at, source, text, showSource, search }: LineProps) {
  const opening = `${source} ${text.slice(0, 60)}`;
  return (
    <li className="flex gap-x-3 px-4 hover:bg-fg/4 max-md:flex-wrap max-md:py-0.5">
      <time dateTime={at} title={at && formatDateTime(at)} className="w-[8ch] shrink-0 select-none text-muted">
        {at ? formatTimeOfDay(at) : "…"}
      </time>
      {showSource && <span className="w-[11ch] shrink-0 select-none truncate text-muted">{source}</span>}
      <span
        className={clsx(
          "wrap-anywhere min-w-0 whitespace-pre-wrap max-md:w-full",
          SEVERE.test(opening) ? "text-danger" : WARNING.test(opening) && "text-warn",
        )}
      >
        {search ? <Highlighted text={text} search={search} /> : text}
      </span>
    </li>
  );
});

function Highlighted({ text, search }: { text: string; search: string }) {
  const start = text.toLowerCase().indexOf(search.toLowerCase());
  if (start < 0) return text;
  const end = start + search.length;
  return (
    <>
      {text.slice(0, start)}
      <mark className="rounded-xs bg-warn/25 text-fg">{text.slice(start, end)}</mark>
      {text.slice(end)}
    </>
  );
}
