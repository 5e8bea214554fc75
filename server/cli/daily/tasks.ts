import type { Client, Outputs } from "../../api/client";
import { dollars, spanInWords, timeInWords } from "../../lib/text";
import type { TaskState } from "../../store/shapes/tasks";
import { CommandFailure, EXIT } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { until } from "../remote/poll";
import { columns, type OutputOptions, print } from "../terminal/output";
import { note, progress } from "../terminal/progress";
import { type LogOptions, showLog } from "./logs";
import { leaving, type WaitOptions } from "./waiting";

type Batch = Outputs["tasks"]["batches"]["batches"][number];

interface ListOptions extends OutputOptions {
  workload?: string;
  batch?: number;
  state?: TaskState;
  after?: number;
  limit?: number;
}

const SHOWN_OF_COMMAND = 60;

export async function listTasks({ client }: FoundManager, options: ListOptions): Promise<void> {
  const { workload, batch: batchId, state, after, limit } = options;
  const found = await client.tasks.list.query({ workload, batchId, state, after, limit });
  const rows = found.tasks.map((task) => [
    ...[task.id, task.batchId, task.workload, task.state, task.attempts, task.exitCode, task.instanceId].map((cell) =>
      String(cell ?? "-"),
    ),
    task.seconds === null ? "-" : spanInWords(task.seconds * 1000),
    task.command?.slice(0, SHOWN_OF_COMMAND) ?? "",
  ]);
  const heading = ["TASK", "BATCH", "WORKLOAD", "STATE", "TRIES", "EXIT", "INSTANCE", "TIME", "COMMAND"];
  print(options, found, rows.length > 0 ? columns([heading, ...rows]) : ["No tasks."]);
  if (found.more) note(`There are more: add --after ${found.tasks.at(-1)?.id}.`);
}

const countsInWords = ({ counts }: Batch) =>
  Object.entries(counts)
    .flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []))
    .join(", ");

export async function listBatches({ client }: FoundManager, options: ListOptions): Promise<void> {
  const found = await client.tasks.batches.query({ workload: options.workload, limit: options.limit });
  const rows = found.batches.map((batch) => [
    ...[String(batch.id), batch.name ?? "-", batch.workload, timeInWords(new Date(batch.createdAt))],
    ...[dollars(batch.spent), countsInWords(batch)],
  ]);
  const heading = ["BATCH", "NAME", "WORKLOAD", "SUBMITTED", "SPENT", "TASKS"];
  print(options, found, rows.length > 0 ? columns([heading, ...rows]) : ["No batches."]);
  if (found.more) note("There are more: raise --limit.");
}

export async function readBatch(client: Client, batchId: number): Promise<Batch> {
  const [batch] = (await client.tasks.batches.query({ batchId })).batches;
  if (!batch) throw new CommandFailure(`There is no batch ${batchId}`, EXIT.notFound);
  return batch;
}

/** Prints the batch, beside `alongside`, once it has ended. It fails unless every task succeeded. */
export async function awaitBatch(
  client: Client,
  batchId: number,
  options: OutputOptions & WaitOptions,
  alongside = {},
) {
  const batch = await leaving(
    `Batch ${batchId} goes on. \`vast-manager tasks cancel --batch ${batchId}\` ends it.`,
    () =>
      until(async () => {
        const now = await readBatch(client, batchId);
        if (now.endedAt) return now;
        progress(`Batch ${batchId}: ${countsInWords(now)}`);
      }, options.timeout),
  );
  print(options, { ...alongside, batch }, [
    `Batch ${batchId} has ended: ${countsInWords(batch)}, for ${dollars(batch.spent)}.`,
  ]);
  if (batch.counts.succeeded === batch.total) return;
  throw new CommandFailure(`Not every task succeeded. \`vast-manager tasks --batch ${batchId}\` lists them.`);
}

export async function waitForBatch({ client }: FoundManager, batchId: number, options: OutputOptions & WaitOptions) {
  await readBatch(client, batchId);
  await awaitBatch(client, batchId, options);
}

export function showTaskLog({ client }: FoundManager, id: number, options: LogOptions): Promise<void> {
  const hasEnded = async () => !["queued", "running"].includes((await client.tasks.get.query({ id })).state);
  return showLog((query) => client.tasks.log.query({ id, ...query }), hasEnded, options);
}
