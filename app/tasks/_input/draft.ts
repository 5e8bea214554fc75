import { Unreadable } from "@/app/_lib/delimited";
import { formatBytes, formatNumber, plural } from "@/app/_lib/format";
import { TASK_LIMITS } from "@/server/store/shapes/tasks";

export type DraftTask = { line: number; command: string; env?: Record<string, string> };

export const MAX_BYTES = TASK_LIMITS.bodyMib * 2 ** 20;
/** Left for the rest of the call. */
const ENVELOPE_BYTES = 4096;

/** A template is sent once, and not with every row. */
export function toInput(tasks: DraftTask[]) {
  const template = tasks[0]?.env && tasks[0].command;
  return { command: template, tasks: tasks.map(({ command, env }) => (template ? { env } : { command, env })) };
}

/** The manager's limits, checked here so that a refusal can name the line. */
export function requireWithinLimits(tasks: DraftTask[], alreadyInBatch: number): void {
  const { perBatch, commandLength, envLength } = TASK_LIMITS;
  if (alreadyInBatch + tasks.length > perBatch) {
    const has = alreadyInBatch > 0 ? `, and this one has ${formatNumber(alreadyInBatch)}` : "";
    const count = plural(tasks.length, "task");
    throw new Unreadable(`This makes ${count}. A batch holds at most ${formatNumber(perBatch)}${has}.`);
  }
  for (const { line, command, env } of tasks) {
    if (command.length > commandLength)
      throw new Unreadable(
        `${env ? "The command" : `Line ${line}`} is over ${formatNumber(commandLength)} characters.`,
      );
    if (JSON.stringify(env ?? {}).length > envLength)
      throw new Unreadable(`Line ${line} is over ${formatNumber(envLength)} characters, with its variables' names.`);
  }
  const { size } = new Blob([JSON.stringify(toInput(tasks))]);
  if (size + ENVELOPE_BYTES <= MAX_BYTES) return;
  throw new Unreadable(
    `These tasks come to ${formatBytes(size)}, and ${TASK_LIMITS.bodyMib} MiB can be sent at once. ` +
      "Submit a part, and then add the rest to its batch.",
  );
}
