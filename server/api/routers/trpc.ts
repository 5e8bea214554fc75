import { initTRPC, TRPCError } from "@trpc/server";
import { z } from "zod";
import { LOG_IN_FIRST } from "../../core/fleet/may-spend";
import type { Services } from "../../core/fleet/services";
import { deferIfUnreviewed } from "../../features/backup/review";
import { INTERNAL_FAILURE, Refusal } from "../../lib/errors";
import { describeIssues } from "../../lib/inputs";
import type { Actor } from "../../store";
import { READERS, type Role } from "../../store/shapes/roles";
import { isVastError } from "../../vast/errors";
import { type Access, requireRole } from "../auth/access";
import { type Caller, requireWorker } from "../auth/callers";

export const MAX_BODY_MIB = 2;

export interface Context {
  services: Services;
  identify(): Promise<Caller>;
  countCall: Access["countCall"];
}

const t = initTRPC.context<Context>().create({
  isDev: false,
  errorFormatter({ shape, error }) {
    if (error.code === "INTERNAL_SERVER_ERROR") return { ...shape, message: INTERNAL_FAILURE };
    if (error.code === "PAYLOAD_TOO_LARGE" && !(error.cause instanceof Refusal)) {
      return { ...shape, message: `The request's body is over ${MAX_BODY_MIB} MiB` };
    }
    return error.cause instanceof z.ZodError ? { ...shape, message: describeIssues(error.cause) } : shape;
  },
});

export const router = t.router;

/** The one place where domain errors become tRPC codes. */
const translatingErrors = t.procedure.use(async ({ ctx, next, path }) => {
  const result = await next();
  if (result.ok) return result;
  const { cause, code } = result.error;
  if (cause instanceof Refusal) throw new TRPCError({ code: cause.code, message: cause.message, cause });
  // A worker that is enrolling can do nothing about it, and tries again only after a 5xx.
  if (isVastError(cause, "two_factor") && path !== "instances.register") {
    throw new TRPCError({ code: "PRECONDITION_FAILED", message: `${LOG_IN_FIRST} ${cause.message}` });
  }
  if (isVastError(cause)) {
    throw new TRPCError({
      code: cause.kind === "throttled" ? "TOO_MANY_REQUESTS" : "BAD_GATEWAY",
      message: cause.message,
    });
  }
  if (code === "INTERNAL_SERVER_ERROR") ctx.services.log.error({ err: cause, path }, "A procedure failed");
  return result;
});

/** Any caller with a valid token. */
export const callerProcedure = translatingErrors.use(async ({ ctx, next, path }) => {
  const caller = await ctx.identify();
  await ctx.countCall(caller, path === "instances.pushLogs" ? path : "");
  return next({ ctx: { caller } });
});

export function procedureFor(roles: readonly Role[]) {
  return callerProcedure.use(({ ctx, next }) => {
    const person = requireRole(ctx.caller, roles);
    const actor: Actor = { kind: "operator", name: person.name };
    return next({ ctx: { person, actor } });
  });
}

export const viewerProcedure = procedureFor(READERS);
export const operatorProcedure = procedureFor(["operator"]);

export const workerProcedure = callerProcedure.use(async ({ ctx, next }) => {
  const instance = requireWorker(ctx.caller);
  await deferIfUnreviewed(ctx.services, instance);
  return next({ ctx: { instance } });
});
