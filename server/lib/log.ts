import { EventEmitter } from "node:events";
import pino, { type Logger } from "pino";
import type { Config } from "./config";
import { messageOf } from "./errors";
import type { Redactor } from "./redact";

export type LogLines = EventEmitter<{ line: [json: string] }>;

/** JSON lines on stdout, with secrets masked. `logLines` repeats each for the dashboard's view of the log. */
export function createLog(level: Config["logLevel"], redact: Redactor): { log: Logger; logLines: LogLines } {
  const logLines: LogLines = new EventEmitter();
  const log = pino(
    {
      level: level === "debug" ? level : "info",
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      serializers: { err: describeError },
      hooks: { streamWrite: redact },
    },
    pino.multistream([
      { level, stream: process.stdout },
      { level: "info", stream: { write: (line) => logLines.emit("line", line) } },
    ]),
  );
  return { log, logLines };
}

// pino's own serializer would copy a failed query's parameters, which can be secrets.
function describeError(error: unknown) {
  const frames = error instanceof Error ? error.stack?.split("\n").filter((line) => line.startsWith("    at ")) : [];
  return { message: messageOf(error), at: frames?.slice(0, 5).map((frame) => frame.slice(7)) };
}
