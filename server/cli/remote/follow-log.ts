import type { Outputs } from "../../api/client";
import { poll } from "./poll";

export type LogPage = Outputs["logs"]["read"];
const PAGE_LINES = 5_000;

export interface Following {
  /** Such as `(page) => client.logs.read.query({ id, ...page })`. */
  read(page: { after: number; limit: number }): Promise<LogPage>;
  show(lines: LogPage["lines"]): void;
  /** The last line that has been shown; 0 for the whole log. */
  after: number;
  /** Asked before each read, so that the lines up to the end are still shown. */
  isOver(): Promise<boolean>;
  signal?: AbortSignal;
}

/** Shows each line once and in order, by its number. Gives the last page, which has any unfinished lines. */
export function followLog({ read, show, after, isOver, signal }: Following): Promise<LogPage | undefined> {
  return poll(
    async () => {
      const over = await isOver();
      let page: LogPage;
      do {
        page = await read({ after, limit: PAGE_LINES });
        show(page.lines);
        // Past the lines that a filter left out, too. After a restore the log may be shorter, and is followed from there.
        after = page.more ? (page.lines.at(-1)?.n ?? after) : page.lastLine;
      } while (page.more && !signal?.aborted);
      return over ? page : undefined;
    },
    { signal },
  );
}
