import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { cancelTasks, retryTasks } from "../../features/tasks/orders";
import { getTask, listBatches, listTasks, readTask } from "../../features/tasks/read";
import { submitTasks } from "../../features/tasks/submit";
import { taskLogId } from "../../features/workers/logs/protocol";
import { readLog } from "../../features/workers/logs/read";
import { byId, choice, plainText, requestId, rowId } from "../../lib/inputs";
import { ATTEMPT_RULES, commandText, TASK_LIMITS, TASK_STATES, taskInput } from "../../store/shapes/tasks";
import { logQuery } from "./logs";
import { router, scopedOperator, scopedViewer } from "./trpc";

const submission = z.object({
  workload: workloadName,
  tasks: z
    .array(taskInput)
    .min(1, "must hold at least one task")
    .max(TASK_LIMITS.perBatch, `a batch holds at most ${TASK_LIMITS.perBatch} tasks`),
  command: commandText.optional(),
  name: plainText(100).trim().optional(),
  batchId: rowId.optional(),
  ...z.object(ATTEMPT_RULES).partial().shape,
  requestId: requestId.optional(),
});

const filter = z.object({ workload: workloadName.optional(), batchId: rowId.optional() });
const limit = (most: number, usual: number) => z.number().int().min(1).max(most).default(usual);

const selection = z
  .object({ ids: z.array(rowId).max(TASK_LIMITS.perBatch).optional(), batchId: rowId.optional() })
  .refine(({ ids, batchId }) => ids !== undefined || batchId !== undefined, "Name the tasks, by ids or by batchId");

const FILTERED = { workload: "workload", batchId: "batch" } as const;
const SELECTED = { batchId: "batch", ids: "task" } as const;

export const tasksRouter = router({
  submit: scopedOperator(FILTERED)
    .input(submission)
    .mutation(({ ctx, input }) => submitTasks(ctx.services, ctx.actor, input)),
  list: scopedViewer({ ...FILTERED, instanceId: "instance" })
    .input(
      filter
        .extend({
          state: choice(TASK_STATES).optional(),
          instanceId: rowId.optional(),
          after: rowId.optional(),
          limit: limit(10_000, 1_000),
        })
        .prefault({}),
    )
    .query(({ ctx, input }) => listTasks(ctx.services, { ...input, scope: ctx.scope }, ctx.person.role === "operator")),
  get: scopedViewer({ id: "task" })
    .input(byId)
    .query(({ ctx, input }) => readTask(ctx.services, input.id, ctx.person.role === "operator")),
  log: scopedViewer({ id: "task" })
    .input(logQuery.extend(byId.shape))
    .query(async ({ ctx, input }) => {
      const { id } = await getTask(ctx.services, input.id);
      return readLog(ctx.services, taskLogId(id), input);
    }),
  batches: scopedViewer(FILTERED)
    .input(filter.extend({ before: rowId.optional(), limit: limit(1_000, 50) }).prefault({}))
    .query(({ ctx, input }) => listBatches(ctx.services, { ...input, scope: ctx.scope })),
  cancel: scopedOperator(SELECTED)
    .input(selection)
    .mutation(({ ctx, input }) => cancelTasks(ctx.services, ctx.actor, input)),
  retry: scopedOperator(SELECTED)
    .input(
      selection.safeExtend({
        states: z
          .array(choice(["failed", "cancelled"]))
          .max(2)
          .optional(),
      }),
    )
    .mutation(({ ctx, input }) => retryTasks(ctx.services, ctx.actor, input)),
});
