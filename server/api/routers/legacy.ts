import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { importExports } from "../../features/workers/import/import";
import { plainText } from "../../lib/inputs";
import { operatorProcedure, router } from "./trpc";

const request = z.object({
  files: z
    .array(z.object({ name: plainText(1_024), text: z.string() }))
    .min(1)
    .max(10),
  workload: workloadName.optional(),
  dryRun: z.boolean().optional(),
});

export const legacyRouter = router({
  import: operatorProcedure.input(request).mutation(({ ctx, input }) => importExports(ctx.services, ctx.actor, input)),
});
