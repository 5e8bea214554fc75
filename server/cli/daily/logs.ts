import { CONTAINER_SOURCE, MANAGER_LOG, matches } from "../../features/workers/logs/protocol";
import type { FoundManager } from "../remote/find-manager";
import { followLog, type LogPage } from "../remote/follow-log";
import { type OutputOptions, print, printableText } from "../terminal/output";
import { outputClosed } from "./closed-output";

export interface LogOptions extends OutputOptions {
  follow?: boolean;
  tail?: number;
  source?: string;
  search?: string;
  timestamps?: boolean;
}

type Read = (query: { after?: number; limit: number; source?: string; search?: string }) => Promise<LogPage>;
type Line = LogPage["lines"][number];

export async function showLog(readLog: Read, hasEnded: () => Promise<boolean>, options: LogOptions): Promise<void> {
  const { follow, tail, source, search, json, timestamps } = options;
  const read: Read = (page) => readLog({ ...page, source, search });
  const collected: Line[] = [];
  const inWords = (line: Line) => printableText(timestamps ? `${line.at} [${line.source}] ${line.text}` : line.text);
  function show(lines: Line[]): void {
    if (json && !follow) collected.push(...lines);
    else if (lines.length > 0)
      console.log(lines.map((line) => (json ? JSON.stringify(line) : inWords(line))).join("\n"));
  }

  // Apart from the following, so that a wrong address is an error and not a wait.
  const newest = await read({ limit: tail || 1 });
  if (tail) show(newest.lines);
  const after = tail === undefined ? 0 : newest.lastLine;
  const isOver = follow ? hasEnded : async () => true;
  const last =
    tail !== undefined && !follow ? newest : await followLog({ read, show, after, isOver, signal: outputClosed });
  if (!last) return;
  if (json && !follow) return print(options, { lines: collected, lastLine: last.lastLine, sources: last.sources }, []);
  const at = new Date().toISOString();
  const unfinished = last.sources.flatMap(({ name, unfinished: text }) =>
    text ? { n: 0, at, source: name, text } : [],
  );
  show(unfinished.filter((line) => matches(line, options)));
}

export async function showInstanceLog(
  { client }: FoundManager,
  id: number,
  options: LogOptions & { container?: boolean },
) {
  if (options.container) await client.logs.fetchContainerLog.mutate({ id });
  await showLog(
    (query) => client.logs.read.query({ id, ...query }),
    async () => id !== MANAGER_LOG && (await client.instances.get.query({ id })).teardown === "confirmed",
    options.container ? { ...options, source: CONTAINER_SOURCE } : options,
  );
}
