import { type inferRouterInputs, TRPCError } from "@trpc/server";
import { z } from "zod";
import { trustedPerson } from "../api/auth/callers";
import { issueSignInLink } from "../api/auth/passes";
import { type AppRouter, appRouter } from "../api/routers";
import { bootsOfTrial, expectTrial } from "../api/routes/trial-witness";
import type { Services } from "../core/fleet/services";
import { workloadsNeedingLegacyListener } from "../features/workers/legacy/report-problem";
import { HOUR } from "../lib/clock";
import { Refusal } from "../lib/errors";
import { describeIssues } from "../lib/inputs";
import { hashSecret } from "../lib/secrets";

/** Whoever can read the database's files, or knows its URL, has an operator's power already. */
const COMMAND_LINE = trustedPerson("command line");
export const AS_COMMAND_LINE = { identify: async () => COMMAND_LINE, countCall: async () => {} };

/** What commands do with stored data. A task runs in whichever process has the database, so it deals only in JSON. */
function createTasks(services: Services) {
  const api = appRouter.createCaller({ services, ...AS_COMMAND_LINE });

  /** A session must not be lent to a command that was given another account's key. */
  function requireSameKey(keyHash: string) {
    if (keyHash === hashSecret(services.config.vast.apiKey)) return;
    throw new Refusal("PRECONDITION_FAILED", "The running manager has another VAST_API_KEY. Restart it with this one.");
  }

  return {
    async vastSession({ keyHash, refused }: { keyHash: string; refused: string | null }) {
      requireSameKey(keyHash);
      await services.vastSession.recover(refused);
      return { ...(await services.vastSession.status()), sessionKey: services.vastSession.key() };
    },
    async vastLogin({ keyHash, ...proof }: { keyHash: string; code: string; method?: string }) {
      requireSameKey(keyHash);
      return api.vast.login(proof);
    },
    async vastSendCode({ keyHash, method }: { keyHash: string; method: string }) {
      requireSameKey(keyHash);
      return api.vast.sendCode({ method });
    },
    expectTrial: (tokenHash: string) => expectTrial(services, tokenHash).then(() => ({})),
    trialBoots: async (tokenHash: string) => ({ boots: (await bootsOfTrial(services, tokenHash)) ?? [] }),
    ping: async () => ({}),
    async status() {
      const { checklist: _, ...status } = await api.fleet.status();
      return { installationId: services.installationId, ...(await api.instances.summary()), ...status };
    },
    legacyWorkloads: async () => ({ names: await workloadsNeedingLegacyListener(services.db) }),
    async workloadsWithoutSsh() {
      const { workloads } = await api.workloads.list();
      return { names: workloads.flatMap(({ name, launch }) => (launch === "args" ? name : [])) };
    },
    listTokens: () => api.tokens.list(),
    revokeToken: (id: number) => api.tokens.revoke({ id }),
    async import(request: inferRouterInputs<AppRouter>["legacy"]["import"]) {
      if (services.config.demo || !services.config.vast.apiKey) {
        throw new Refusal("PRECONDITION_FAILED", "An import checks its workers against Vast. Set VAST_API_KEY first.");
      }
      return api.legacy.import(request);
    },
    async createToken(request: inferRouterInputs<AppRouter>["tokens"]["create"]) {
      const token = await api.tokens.create(request);
      const link = token.role === "demand" ? null : await issueSignInLink(services, token.id, HOUR);
      return { ...token, signInPath: link?.path ?? null };
    },
  };
}
export type Tasks = ReturnType<typeof createTasks>;
export type TaskName = keyof Tasks;

export async function runTask(services: Services, name: TaskName, input: unknown): Promise<object> {
  const task = createTasks(services)[name] as ((input: unknown) => Promise<object>) | undefined;
  if (!task) throw new Refusal("NOT_FOUND", "The running manager is of another version. Restart it.");
  return task(input).catch((error) => {
    // A failure at Vast comes as a message with no cause.
    if (error instanceof TRPCError && !error.cause) throw new Refusal("PRECONDITION_FAILED", error.message);
    const cause = error instanceof TRPCError ? error.cause : error;
    throw cause instanceof z.ZodError ? new Refusal("BAD_REQUEST", describeIssues(cause)) : (cause ?? error);
  });
}
