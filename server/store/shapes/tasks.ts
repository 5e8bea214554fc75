import { z } from "zod";
import { plainText, variableName } from "../../lib/inputs";

export const TASK_STATES = ["queued", "running", "succeeded", "failed", "cancelled"] as const;
export type TaskState = (typeof TASK_STATES)[number];

export const TASK_LIMITS = {
  perBatch: 100_000,
  /** Queued and running, of all workloads. */
  unfinished: 1_000_000,
  bodyMib: 32,
  /** A command for all tasks, times their number. */
  repeatedMib: 256,
  commandLength: 16_384,
  envLength: 16_384,
  slots: 64,
  attempts: 100,
  timeoutMinutes: 30 * 24 * 60,
  logBytes: 2 ** 20,
};

export const TASK_DEFAULTS = { maxAttempts: 3, timeoutMinutes: 24 * 60 };

export const ATTEMPT_RULES = {
  maxAttempts: z.number().int().min(1).max(TASK_LIMITS.attempts),
  timeoutMinutes: z.number().positive().max(TASK_LIMITS.timeoutMinutes),
};

/** The worker script sets these. */
export const RESERVED_VARIABLE = /^(TASK_(ID|ATTEMPT|SLOT|DIR)|VAST_MANAGER_\w*)$/;

const ownVariable = variableName.refine(
  (name) => !RESERVED_VARIABLE.test(name),
  "the worker script sets this variable itself",
);

export const commandText = plainText(TASK_LIMITS.commandLength)
  .trim()
  .min(1, "must not be empty")
  // Lines from Windows would each end with a stray character.
  .transform((text) => text.replaceAll("\r\n", "\n"));

export const taskInput = z.strictObject({
  /** It may be left out if the submit has one for all. */
  command: commandText.optional(),
  env: z
    .record(
      ownVariable,
      z.union([plainText(TASK_LIMITS.envLength), z.number().transform(String), z.boolean().transform(String)]),
    )
    .refine((env) => JSON.stringify(env).length <= TASK_LIMITS.envLength, `is over ${TASK_LIMITS.envLength} characters`)
    .nullish(),
});
export type TaskInput = z.infer<typeof taskInput>;

/** One start of a task that has ended. */
export interface Attempt {
  attempt: number;
  instanceId: number;
  machineId: number | null;
  outcome: "succeeded" | "failed" | "timed_out" | "lost" | "cancelled";
  exitCode: number | null;
  endedAt: string;
  seconds: number;
  cost: number;
}
