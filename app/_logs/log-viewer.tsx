import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { Download, Pause, Play, ScrollText, SearchX } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { plural } from "@/app/_lib/format";
import { api } from "@/app/_lib/trpc";
import { useSettled } from "@/app/_lib/use-settled";
import { Button, ButtonLink } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { SearchInput } from "@/app/ui/input";
import { QueryState } from "@/app/ui/query-state";
import { Tabs } from "@/app/ui/tabs";
import { matches } from "@/server/features/workers/logs/protocol";
import { sum } from "@/server/lib/sum";
import { Line } from "./log-line";
import { type LogView, PAGE_LINES, useLog } from "./use-log";

const NEAR_END_PX = 24;

interface LogViewerProps {
  id: number;
  /** Says why there may be no lines. */
  emptyHint: ReactNode;
  /** Sets the height of the lines. */
  className: string;
}

export function LogViewer({ id, emptyHint, className }: LogViewerProps) {
  const [source, setSource] = useState("");
  const [typed, setTyped] = useState("");
  const filter = { source: source || undefined, search: useSettled(typed).trim() || undefined };
  const log = useLog(id, filter);

  // Scrolling up holds the lines still, as Pause does, but only until the reader is back at the end.
  const [hold, setHold] = useState<LogView & { by: "button" | "scroll"; filter: string }>();
  const held = hold?.filter === JSON.stringify(filter) ? hold : undefined;
  const view = held ?? log.data;
  const holdView = (by: "button" | "scroll", lines = view) =>
    setHold(lines && { ...lines, by, filter: JSON.stringify(filter) });
  const scroller = useRef<HTMLDivElement>(null);
  function resume() {
    setHold(undefined);
    scroller.current?.scrollTo({ top: 0 });
  }
  const earlier = useMutation({
    mutationFn: ({ lines }: LogView) => api.logs.read.query({ id, ...filter, before: lines[0]?.n, limit: PAGE_LINES }),
  });
  const showEarlier = (shown: LogView) =>
    earlier.mutate(shown, {
      onSuccess: ({ lines, more }) => holdView(held?.by ?? "scroll", { lines: [...lines, ...shown.lines], more }),
    });

  const sources = log.sources.filter(({ name }) => !source || name === source);
  const unfinished = sources.flatMap(({ name, unfinished: text }) =>
    text && !held && matches({ source: name, text }, filter) ? [{ source: name, text }] : [],
  );
  const dropped = sum(sources, (each) => each.dropped);
  const hasNew = held && log.data?.lines.at(-1)?.n !== held.lines.at(-1)?.n;
  const look = { showSource: !source, search: filter.search };
  const tabs = [{ value: "", label: "All" }, ...log.sources.map(({ name }) => ({ value: name, label: name }))];

  return (
    <>
      <Tabs label="Log sources" options={tabs} value={source} onChange={setSource} className="px-1.5" />
      <div className="flex items-center gap-2 border-b p-3 md:py-2">
        <SearchInput label="Search the log" value={typed} onChange={setTyped} className="grow md:max-w-72" />
        <span className="ml-auto text-muted text-xs max-md:sr-only">
          {held && (hasNew ? "Paused, with new lines" : "Paused")}
        </span>
        <Button icon={held ? Play : Pause} onClick={() => (held ? resume() : holdView("button"))}>
          <span className="max-md:sr-only">{held ? "Resume" : "Pause"}</span>
        </Button>
        <ButtonLink
          download
          icon={Download}
          href={`/api/logs/download?${new URLSearchParams({ id: String(id), source, search: filter.search ?? "" })}`}
        >
          <span className="max-md:sr-only">Download</span>
        </ButtonLink>
      </div>
      <QueryState
        query={{ ...log, data: view }}
        skeleton={<div className={clsx("animate-pulse bg-fg/3", className)} />}
      >
        {(view) =>
          view.lines.length + unfinished.length === 0 ? (
            <EmptyState
              icon={filter.search ? SearchX : ScrollText}
              title={filter.search ? "No line matches" : "No lines"}
            >
              {!filter.search && emptyHint}
            </EmptyState>
          ) : (
            // Reversed, so that the browser keeps to the end, and keeps its place when earlier lines are added.
            <div
              ref={scroller}
              role="log"
              aria-label="Log lines"
              aria-live="off"
              // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
              tabIndex={0}
              className={clsx("flex flex-col-reverse overflow-y-auto -outline-offset-2", className)}
              onScroll={({ currentTarget }) => {
                const atEnd = currentTarget.scrollTop > -NEAR_END_PX;
                if (!atEnd && !held) holdView("scroll");
                if (atEnd && held?.by === "scroll") setHold(undefined);
              }}
            >
              <div className="grow py-2">
                {view.more ? (
                  <Button size="sm" className="mx-4 mb-2" loading={earlier.isPending} onClick={() => showEarlier(view)}>
                    Show earlier lines
                  </Button>
                ) : (
                  dropped > 0 && (
                    <p className="px-4 pb-2 text-muted text-xs">
                      {plural(dropped, "earlier line")} dropped to bound the log.
                    </p>
                  )
                )}
                <ol className="font-mono text-xs/5">
                  {view.lines.map((line) => (
                    <Line key={line.n} {...line} {...look} />
                  ))}
                  {unfinished.map((line) => (
                    <Line key={`unfinished ${line.source}`} {...line} {...look} />
                  ))}
                </ol>
              </div>
            </div>
          )
        }
      </QueryState>
    </>
  );
}
