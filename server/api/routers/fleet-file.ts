import { z } from "zod";
import { applyFleet, planFleet } from "../../features/fleet-file/apply";
import { MAX_FILE_MIB } from "../../features/fleet-file/document";
import { exportFleet } from "../../features/fleet-file/export";
import { plainText, variableName } from "../../lib/inputs";
import { localUrl } from "../http/listen";
import { operatorProcedure } from "./trpc";

const MOST_VARIABLES = 10_000;

const request = z.object({
  text: plainText(MAX_FILE_MIB * 2 ** 20),
  variables: z
    .record(variableName, plainText(32_768))
    .refine((given) => Object.keys(given).length <= MOST_VARIABLES, `may be at most ${MOST_VARIABLES}`)
    .default({}),
  prune: z.boolean().default(false),
});
const address = z.url({ protocol: /^https?$/, normalize: true }).max(2_000);

export const fleetFileProcedures = {
  export: operatorProcedure.input(z.object({ url: address.optional() }).prefault({})).query(({ ctx, input }) => {
    const { config } = ctx.services;
    return exportFleet(ctx.services, (input.url ?? config.publicUrl ?? localUrl(config)).replace(/\/+$/, ""));
  }),
  /** It changes nothing. As a query it would put the secrets in an address. */
  plan: operatorProcedure.input(request).mutation(({ ctx, input }) => planFleet(ctx.services, ctx.actor, input)),
  applyPlan: operatorProcedure
    .input(request.extend({ planId: plainText(64) }))
    .mutation(({ ctx, input }) => applyFleet(ctx.services, ctx.actor, input, input.planId)),
};
