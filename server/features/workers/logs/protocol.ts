/** The manager's own log has this id; an instance's log has the instance's. */
export const MANAGER_LOG = 0;
/** A task's has its id, negated. */
export const taskLogId = (taskId: number) => -taskId;
export const isTaskLog = (id: number) => id < MANAGER_LOG;
export const CONTAINER_SOURCE = "container";

export interface LogLine {
  /** Rises by one with each line of the log, whatever its source. */
  n: number;
  /** When the manager received it. */
  at: string;
  source: string;
  text: string;
}

export interface LogSource {
  name: string;
  lines: number;
  dropped: number;
  /** Its last line, while that has no newline: a progress bar, or a prompt. */
  unfinished: string | null;
}

export interface LogTail {
  id: number;
  lines: LogLine[];
  /** Lines came faster than they are sent, and some before these were left out. They are stored. */
  skipped: boolean;
  sources: LogSource[];
}

export interface LogFilter {
  source?: string;
  search?: string;
}

export function matches(line: Pick<LogLine, "source" | "text">, { source, search }: LogFilter): boolean {
  return (!source || line.source === source) && (!search || line.text.toLowerCase().includes(search.toLowerCase()));
}
