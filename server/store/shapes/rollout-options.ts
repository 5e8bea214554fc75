import { z } from "zod";

export const rolloutOptions = z.object({
  surge: z.int().min(1).max(100),
  /** For how long each new worker must be ready. With null only the canary is watched, by the length of its boot. */
  watchMinutes: z.number().min(0).max(1_440).nullable(),
  allowSlower: z.boolean(),
});
export type RolloutOptions = z.infer<typeof rolloutOptions>;

export const USUAL_ROLLOUT: RolloutOptions = { surge: 1, watchMinutes: null, allowSlower: false };
