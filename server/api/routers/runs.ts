import { z } from "zod";
import { workloadInput } from "../../core/workloads/schema";
import { startRun } from "../../features/runs/start";
import { requestId, vastNumber } from "../../lib/inputs";
import { commandText, taskInput } from "../../store/shapes/tasks";
import { operatorProcedure, router } from "./trpc";

const { image, diskGb, launch, registry } = workloadInput.shape;

const request = z.object({
  ...{ image: image.unwrap(), diskGb, launch, registry },
  command: commandText,
  env: taskInput.shape.env,
  offerId: vastNumber,
  maxPrice: z.number().positive().max(10_000),
  maxDollars: z.number().min(0.01).max(100_000),
  maxHours: z.number().min(0.01).max(87_600).optional(),
  requestId: requestId.optional(),
});

export const runsRouter = router({
  start: operatorProcedure.input(request).mutation(({ ctx, input }) => startRun(ctx.services, ctx.actor, input)),
});
