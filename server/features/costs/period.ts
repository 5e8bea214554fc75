import { and, between, eq } from "drizzle-orm";
import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { addDays, dayOf } from "../../lib/days";
import { type Scope, withinScope } from "../../store";
import { costs } from "../../store/schema";

const MAX_DAYS = 366;
const DAYS_RANGE = `must be a whole number from 1 to ${MAX_DAYS}`;

/** `days` UTC days, of which `to` is the last. */
export const periodInput = z.strictObject({
  days: z.coerce
    .number<number | string>(DAYS_RANGE)
    .int(DAYS_RANGE)
    .min(1, DAYS_RANGE)
    .max(MAX_DAYS, DAYS_RANGE)
    .default(30),
  to: z
    .string()
    .trim()
    .pipe(z.iso.date("must be a date, such as 2026-03-31").startsWith("2", "must be in this millennium"))
    .optional(),
  workload: workloadName.optional(),
});

export interface Period {
  from: string;
  to: string;
  workload?: string;
  scope: Scope;
}

export function periodOf(
  { days, workload, ...input }: z.infer<typeof periodInput>,
  now: Date,
  scope: Scope = null,
): Period {
  const to = input.to ?? dayOf(now);
  return { from: addDays(to, 1 - days), to, workload, scope };
}

export function inPeriod({ from, to, workload, scope }: Period) {
  const ofWorkload = workload === undefined ? undefined : eq(costs.workload, workload);
  return and(between(costs.day, from, to), ofWorkload, withinScope(costs.workload, scope));
}
