import { randomUUID } from "node:crypto";
import type { Client } from "../../api/client";
import { MINUTE } from "../../lib/clock";
import { perHour, plural } from "../../lib/text";
import { type ConfirmOptions, confirm } from "../remote/confirm";
import { asFailure, CommandFailure } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { type OutputOptions, print } from "../terminal/output";
import { note } from "../terminal/progress";
import { shellCommand } from "./arguments";
import { type NewTask, readTaskFile } from "./task-file";
import { awaitBatch, readBatch } from "./tasks";
import { isUnanswered, leaving, resending, type WaitOptions, wantsToWait } from "./waiting";

interface SubmitOptions extends OutputOptions, ConfirmOptions, WaitOptions {
  workload: string;
  command?: string[];
  file?: string;
  env?: Record<string, string>;
  name?: string;
  batch?: number;
  attempts?: number;
  taskTimeout?: number;
  requestId?: string;
}

interface SelectionOptions extends OutputOptions, ConfirmOptions {
  batch?: number;
}

/** Tasks cost nothing by themselves. An autopilot that rents for them does. */
async function confirmRentals(client: Client, workloads: string[], what: string, options: ConfirmOptions) {
  const policies = await Promise.all(workloads.map((workload) => client.scaler.get.query({ workload })));
  const stakes = policies.flatMap(({ workload, mode, maxDph }) => {
    const limit = maxDph === null ? "the account's cap" : perHour(maxDph);
    return mode === "auto" ? `The autopilot of ${workload} may rent workers for ${what}, up to ${limit}.` : [];
  });
  if (stakes.length > 0) await confirm(options, stakes, "Go ahead?");
}

/** With a file, the words are the command of its tasks that have none. */
async function tasksOf(words: string[], { command: commands = [], file, env }: SubmitOptions) {
  const command = words.length > 0 ? shellCommand(words) : undefined;
  const listed = file === undefined ? [] : await readTaskFile(file);
  if (file !== undefined && listed.length === 0) throw new CommandFailure(`${file} holds no task`);
  if (command && file !== undefined && listed.every((task) => task?.command)) {
    throw new CommandFailure(`Each task in ${file} has its own command, so the one given here would never run`);
  }
  const own = [...commands, ...(command && file === undefined ? [command] : [])];
  const tasks: NewTask[] = [...own.map((each) => ({ command: each })), ...listed];
  if (tasks.length === 0) throw new CommandFailure("Give a command after --, several with -c, or a file with -f");
  return { command, tasks: env ? tasks.map((task) => ({ ...task, env: { ...env, ...task?.env } })) : tasks };
}

export async function submitTasks({ client }: FoundManager, words: string[], options: SubmitOptions): Promise<void> {
  const { workload, name, batch: batchId, attempts: maxAttempts, taskTimeout, requestId = randomUUID() } = options;
  const given = await tasksOf(words, options);
  await confirmRentals(client, [workload], plural(given.tasks.length, "task"), options);
  const timeoutMinutes = taskTimeout && taskTimeout / MINUTE;
  const request = { ...given, workload, name, batchId, maxAttempts, timeoutMinutes, requestId };
  const reply = await leaving(
    `They may be queued. Repeat this with --request-id ${requestId}, and none runs twice.`,
    () =>
      resending(() => client.tasks.submit.mutate(request)).catch((error) => {
        if (isUnanswered(error)) throw error;
        return asFailure(error);
      }),
  );
  if (reply instanceof CommandFailure) throw reply;
  for (const warning of reply.warnings ?? []) note(warning);
  const range = reply.ids.length === 1 ? `task ${reply.ids[0]}` : `tasks ${reply.ids[0]} to ${reply.ids.at(-1)}`;
  const summary = `Batch ${reply.batchId}: ${plural(reply.ids.length, "task")} queued (${range}).`;
  if (!wantsToWait(options)) return print(options, reply, [summary]);
  note(summary);
  await awaitBatch(client, reply.batchId, options, reply);
}

async function select(client: Client, ids: number[], { batch: batchId }: SelectionOptions) {
  if (ids.length > 0) {
    const tasks = await Promise.all(ids.map((id) => client.tasks.get.query({ id })));
    const workloads = [...new Set(tasks.map(({ workload }) => workload))];
    return { selection: { ids, batchId }, workloads, what: plural(ids.length, "task") };
  }
  if (batchId === undefined) throw new CommandFailure("Name the tasks by their ids, or with --batch");
  const { workload } = await readBatch(client, batchId);
  return { selection: { batchId }, workloads: [workload], what: `the tasks of batch ${batchId}` };
}

export async function cancelTasks({ client }: FoundManager, ids: number[], options: SelectionOptions): Promise<void> {
  const { selection, what } = await select(client, ids, options);
  await confirm(options, [`This cancels ${what}. Work under way is lost.`], "Go ahead?");
  const reply = await client.tasks.cancel.mutate(selection);
  print(options, reply, [`${plural(reply.count, "task")} cancelled.`]);
}

export async function retryTasks(
  { client }: FoundManager,
  ids: number[],
  options: SelectionOptions & { cancelled?: boolean },
) {
  const { selection, workloads, what } = await select(client, ids, options);
  await confirmRentals(client, workloads, what, options);
  const reply = await client.tasks.retry.mutate({
    ...selection,
    states: options.cancelled ? ["failed", "cancelled"] : undefined,
  });
  print(options, reply, [`${plural(reply.count, "task")} queued again.`]);
}
