import { type AnyTRPCProcedure, initTRPC, TRPCError } from "@trpc/server";
import { z } from "zod";
import { LOG_IN_FIRST } from "../../core/fleet/may-spend";
import type { Services } from "../../core/fleet/services";
import { stateToTell } from "../../core/fleet/unlist";
import { deferIfUnreviewed } from "../../features/backup/review";
import { INTERNAL_FAILURE, Refusal } from "../../lib/errors";
import { describeIssues, parseInput } from "../../lib/inputs";
import { hashSecret } from "../../lib/secrets";
import type { Actor, ScopeRule } from "../../store";
import { READERS, type Role } from "../../store/shapes/roles";
import type { State } from "../../store/shapes/states";
import { TASK_LIMITS } from "../../store/shapes/tasks";
import { isVastError } from "../../vast/errors";
import { type Access, requireRole } from "../auth/access";
import { type Caller, type Person, requireWorker } from "../auth/callers";
import { needsWholeFleet, requireOwn, wordsFor } from "../auth/scope";
import { checkFields, withoutEchoed, withWarnings } from "./fields";
import { FIRST_RELEASE } from "./released";

export const API_PREFIX = "/api/trpc/";
export const maxBodyMib = (path: string | undefined) => (path === "tasks.submit" ? TASK_LIMITS.bodyMib : 2);

export interface Context {
  services: Services;
  identify(): Promise<Caller>;
  countCall: Access["countCall"];
}

export interface Meta {
  /** Who may call it. Without them it is a worker's report. */
  roles?: readonly Role[];
  /** Without one, a token that is limited to some workloads may not call it. */
  scoped?: ScopeRule;
  /** What the matching query returns beside the fields that can be set. Sent back together, these are dropped. */
  readOnly?: readonly string[];
  /** More of them, which a reply that was stored under an earlier release lacks. */
  laterReadOnly?: readonly string[];
}

const t = initTRPC
  .context<Context>()
  .meta<Meta>()
  .create({
    isDev: false,
    errorFormatter({ shape, error, path }) {
      if (error.code === "INTERNAL_SERVER_ERROR") return { ...shape, message: INTERNAL_FAILURE };
      if (error.code === "PAYLOAD_TOO_LARGE" && !(error.cause instanceof Refusal)) {
        return { ...shape, message: `The request's body is over ${maxBodyMib(path)} MiB` };
      }
      return error.cause instanceof z.ZodError ? { ...shape, message: describeIssues(error.cause) } : shape;
    },
  });

export const router = t.router;

/** By path. tRPC does not tell a middleware its procedure's schemas. */
const inputSchemas = new Map<string, z.ZodType[]>();

export function rootRouter<Routers extends Parameters<typeof router>[0]>(routers: Routers) {
  const root = t.router(routers);
  for (const [path, procedure] of Object.entries(root._def.procedures)) {
    inputSchemas.set(path, (procedure as AnyTRPCProcedure)._def.inputs as z.ZodType[]);
  }
  return root;
}

/** Every procedure passes this once its caller is let in, so that no field is dropped in silence. */
export const knownFields = t.middleware(async ({ path, meta, getRawInput, next }) => {
  const schemas = inputSchemas.get(path) ?? [];
  // A procedure that takes no input does not mind a body that is not JSON.
  const given = await (schemas.length > 0 ? getRawInput() : getRawInput().catch(() => undefined));
  const input = meta?.readOnly ? withoutEchoed(meta.readOnly, given, meta.laterReadOnly) : given;
  const warnings = checkFields(schemas, input, FIRST_RELEASE.has(path));
  const result = await next({ getRawInput: async () => input });
  return result.ok ? { ...result, data: withWarnings(result.data, warnings) } : result;
});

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
  await ctx.countCall(caller, path === "instances.pushLogs" || path === "instances.syncTasks" ? path : "");
  return next({ ctx: { caller } });
});

/** Checks what the input names. A `requestId` becomes the token's own, so that it can neither find nor block another's. */
async function inputWithinScope({ db }: Services, person: Person, path: string, rule: ScopeRule, given: unknown) {
  const input = Object.assign({}, ...(inputSchemas.get(path) ?? []).map((schema) => parseInput(schema, given)));
  await requireOwn(db, person.scope, rule, input);
  if (input.requestId === undefined) return given;
  return { ...(given as object), requestId: hashSecret(`${person.tokenId} ${input.requestId}`) };
}

export function procedureFor(roles: readonly Role[]) {
  return callerProcedure
    .meta({ roles })
    .use(({ ctx, meta, path, next }) => {
      const person = requireRole(ctx.caller, roles);
      if (person.scope && !meta?.scoped) throw needsWholeFleet(path);
      const actor: Actor = { kind: "operator", name: person.name };
      return next({ ctx: { person, actor, scope: person.scope } });
    })
    .use(knownFields)
    .use(async ({ ctx: { services, person }, meta, path, getRawInput, next }) => {
      if (!person.scope || !meta?.scoped) return next();
      const input = await inputWithinScope(services, person, path, meta.scoped, await getRawInput());
      const result = await next({ getRawInput: async () => input });
      const cause = result.ok ? undefined : result.error.cause;
      if (cause instanceof Refusal) throw new Refusal(cause.code, wordsFor(person, cause));
      return result;
    });
}

export const viewerProcedure = procedureFor(READERS);
export const operatorProcedure = procedureFor(["operator"]);

/** These two also let in a token that is limited to some workloads. */
export const scopedViewer = (scoped: ScopeRule = {}) => viewerProcedure.meta({ scoped });
export const scopedOperator = (scoped: ScopeRule) => operatorProcedure.meta({ scoped });

export const workerProcedure = callerProcedure
  .use(async ({ ctx, next }) => {
    const instance = requireWorker(ctx.caller);
    await deferIfUnreviewed(ctx.services, instance);
    const result = await next({ ctx: { instance } });
    if (!result.ok) return result;
    // Here, since a worker may act on the state in any reply.
    const reply = result.data as { state?: State };
    const state = reply.state && (await stateToTell(ctx.services, instance, reply.state));
    return { ...result, data: { ...reply, state } };
  })
  .use(knownFields);
