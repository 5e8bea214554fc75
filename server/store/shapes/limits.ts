import { z } from "zod";
import type { FieldWords } from "../../lib/compare";

/** For one rental, counted from its create. A limit that is left out is inherited, and null lifts it. */
export const limitsSchema = z
  .strictObject({
    maxHours: z.number().positive().max(87_600).nullable(),
    maxDollars: z.number().positive().max(10_000_000).nullable(),
    idleMinutes: z.number().positive().max(525_600).nullable(),
  })
  .partial();
export type Limits = Required<z.infer<typeof limitsSchema>>;

export const NO_LIMITS: Limits = { maxHours: null, maxDollars: null, idleMinutes: null };

export const LIMIT_WORDS = {
  maxHours: { label: "Time limit", unit: "hours" },
  maxDollars: { label: "Spend limit", unit: "$" },
  idleMinutes: { label: "Idle limit", unit: "min" },
} satisfies FieldWords<Limits>;

/** Null in place of the whole set lifts all three. */
export const limitsInput = limitsSchema.nullable().transform((given): Partial<Limits> => given ?? NO_LIMITS);
