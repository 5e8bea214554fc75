import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { socket } from "@/app/_lib/live";
import { api } from "@/app/_lib/trpc";
import { useWatch } from "@/app/_lib/use-watch";
import {
  type LogFilter,
  type LogLine,
  type LogSource,
  type LogTail,
  matches,
} from "@/server/features/workers/logs/protocol";

export const PAGE_LINES = 300;
const MOST_TAILED = 1_000;

export interface LogView {
  lines: LogLine[];
  /** Earlier lines match too. */
  more: boolean;
}

/** What the socket has sent: every line after `after`, unfiltered. */
interface Tailed {
  after: number;
  lines: LogLine[];
  sources?: LogSource[];
}
const NOTHING: Tailed = { after: 0, lines: [] };

function extend(tailed: Tailed, { lines, skipped, sources }: LogTail): Tailed {
  const first = lines[0];
  const startsAnew = first && (skipped || tailed.lines.length + lines.length > MOST_TAILED);
  return startsAnew
    ? { after: first.n - 1, lines, sources }
    : { ...tailed, lines: [...tailed.lines, ...lines], sources };
}

/** The newest lines of a log: a stored page, carried on by the socket. The page is read again if a gap opens. */
export function useLog(id: number, { source, search }: LogFilter) {
  const [watches, setWatches] = useState(0);
  const [tailed, setTailed] = useState(NOTHING);
  useWatch("logs", id, () => {
    setTailed(NOTHING);
    setWatches((count) => count + 1);
  });
  useEffect(() => {
    const receive = (tail: LogTail) => tail.id === id && setTailed((before) => extend(before, tail));
    socket.on("logs:lines", receive);
    return () => void socket.off("logs:lines", receive);
  }, [id]);

  // Read only once the socket is sending, so that no line falls between the two.
  const {
    data: page,
    error,
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ["log", id, source, search, watches],
    queryFn: () => api.logs.read.query({ id, source, search, limit: PAGE_LINES }),
    enabled: watches > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const hasGap = page !== undefined && tailed.after > page.lastLine;
  useEffect(() => {
    if (hasGap && !isFetching && !error) void refetch();
  }, [hasGap, isFetching, error, refetch]);

  const view = useMemo((): LogView | undefined => {
    if (!page) return undefined;
    const fresh = hasGap ? [] : tailed.lines.filter(({ n }) => n > page.lastLine);
    return { lines: [...page.lines, ...fresh].filter((line) => matches(line, { source, search })), more: page.more };
  }, [page, tailed.lines, hasGap, source, search]);
  return { data: view, error, refetch, sources: tailed.sources ?? page?.sources ?? [] };
}
