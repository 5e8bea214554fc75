import type { z } from "zod";
import type { Clock } from "../lib/clock";
import type { CreateBody } from "./create-body";
import { isVastError, VastError } from "./errors";
import * as replies from "./replies";
import { parseReply, send, type TransportOptions, type VastRequest } from "./transport";
import type { VastInstance } from "./types";

export const BULK_LIMIT = 64;
const PAGE_SIZE = 25;
export const SEARCH_LIMIT = 512;
const READ_ATTEMPTS = 3;
/** A lapsed session, another replica's that has lapsed too, and a new one or the plain key. */
const KEYS_TRIED = 3;

// `loading` is left to the sweep: a large boot would otherwise make the probe as slow as the sweep itself.
export const NOT_RUNNING = { actual_status: { notin: ["running", "loading"] } };

export interface Page {
  instances: VastInstance[];
  /** When the request left. The page shows nothing older. */
  askedAt: Date;
  nextToken: string | null;
}

export interface Pricing {
  diskGb: number;
  interruptible: boolean;
}

export interface SessionKeys {
  /** The two-factor session's key, or null to send the plain one. */
  key(): string | null;
  /** Vast wants a login despite this key. True if `key` now gives another. */
  recover(refused: string | null): Promise<boolean>;
}

/** Another account's Vast says of each of our rentals that it does not exist, so it must not be asked. */
export interface AccountGuard {
  /** Throws unless the key is that of the fleet's account. `ask` has Vast name the key's account. */
  admit(ask: () => Promise<unknown>): Promise<void>;
  learn(accountId: number | null): void;
}

export interface ClientOptions extends TransportOptions {
  session: SessionKeys;
  account?: AccountGuard;
  clock: Clock;
  /** Once aborted, no further call leaves. */
  signal: AbortSignal;
}

function isWorthRepeating({ method, endpoint, query }: VastRequest, error: unknown): boolean {
  if (method !== "GET" && endpoint !== "search") return false;
  // One lost page would waste all those before it, and a long listing would seldom be whole.
  return isVastError(error, "throttled") || (Boolean(query?.after_token) && isVastError(error, "unclear"));
}

export type VastClient = ReturnType<typeof createVastClient>;

export function createVastClient(options: ClientOptions) {
  const { pacer, session, account, clock, signal, redact } = options;

  async function takeTurn({ endpoint, query }: Pick<VastRequest, "endpoint" | "query">) {
    // A listing's later pages were let in with its first.
    if (endpoint !== "search" && endpoint !== "user" && !query?.after_token) await account?.admit(user);
    await pacer.takeTurn(endpoint, signal);
    signal.throwIfAborted();
  }

  /** A call that was refused for want of a login did nothing, so even a create may go again with another key. */
  async function sendWithSession(request: VastRequest, abortWith?: AbortSignal) {
    for (let keysTried = 1; ; keysTried++) {
      const sessionKey = session.key();
      try {
        return await send(options, { ...request, sessionKey }, abortWith);
      } catch (error) {
        if (!isVastError(error, "two_factor") || signal.aborted) throw error;
        if (!(await session.recover(sessionKey)) || keysTried === KEYS_TRIED) throw error;
        await takeTurn(request).catch(() => Promise.reject(error));
      }
    }
  }

  /** A paced call. A read may be repeated; writes are left to their caller's saved intent. */
  async function call<Reply>(request: VastRequest, schema: z.ZodType<Reply>): Promise<{ reply: Reply; askedAt: Date }> {
    for (let attempt = 1; ; attempt++) {
      await takeTurn(request);
      const askedAt = clock.now();
      try {
        return { reply: parseReply(schema, request, await sendWithSession(request, signal)), askedAt };
      } catch (error) {
        if (attempt === READ_ATTEMPTS || !isWorthRepeating(request, error)) throw error;
      }
    }
  }

  /** The key's account, whoever's it is. Debt shows as a negative `balance` beside `credit`. */
  async function user(): Promise<{ id: number | null; dollars: number; askedAt: Date }> {
    const request = { endpoint: "user", method: "GET", path: "/api/v0/users/current/" } as const;
    const { reply, askedAt } = await call(request, replies.userReply);
    account?.learn(reply.id);
    return { id: reply.id, dollars: reply.credit + reply.balance, askedAt };
  }

  async function listPage(afterToken: string | null, filters?: object): Promise<Page> {
    const query = {
      limit: PAGE_SIZE,
      order_by: [{ col: "id", dir: "asc" }],
      after_token: afterToken,
      select_filters: filters,
    };
    const request = { endpoint: "list", method: "GET", path: "/api/v1/instances/", query } as const;
    const { reply, askedAt } = await call(request, replies.listReply);
    const instances = reply.instances.flatMap((row) => replies.parseInstance(row, redact) ?? []);
    return { instances, askedAt, nextToken: reply.next_token || null };
  }

  return {
    call,
    listPage,
    user,

    /** The list is whole only if this ends without throwing. */
    async *listPages(filters?: object): AsyncGenerator<Page> {
      const asked = new Set<string | null>();
      let token: string | null = null;
      do {
        if (asked.has(token)) throw new VastError("unclear", "Vast's list repeats a page");
        asked.add(token);
        const page: Page = await listPage(token, filters);
        yield page;
        token = page.nextToken;
      } while (token);
    },

    /** `instance` is null when Vast says that there is none with this id. */
    async show(id: number): Promise<{ instance: VastInstance | null; askedAt: Date }> {
      const request = { endpoint: "show", method: "GET", path: `/api/v0/instances/${id}/` } as const;
      const { reply, askedAt } = await call(request, replies.showReply).catch((error) => {
        if (!isVastError(error, "no_such_instance")) throw error;
        return { reply: { instances: null }, askedAt: clock.now() };
      });
      const instance = reply.instances && replies.parseInstance(reply.instances, redact);
      if (reply.instances && instance?.id !== id) throw new VastError("unclear", "Vast showed another instance");
      return { instance, askedAt };
    },

    /** Vast's own rows, which filters are written against. If `limit` cuts the reply off, they are a random sample. */
    async search(query: object, pricing: Pricing, limit = SEARCH_LIMIT): Promise<Record<string, unknown>[]> {
      const body = {
        ...query,
        type: pricing.interruptible ? "bid" : "on-demand",
        allocated_storage: pricing.diskGb,
        order: [["dph_total", "asc"]],
        limit,
      };
      const request = { endpoint: "search", method: "POST", path: "/api/v0/bundles/", body } as const;
      return (await call(request, replies.searchReply)).reply.offers;
    },

    /**
     * Sends one create, and never repeats one that may have rented. `prepare` runs when its turn has come, so that
     * its checks are the last thing before the call; it returns null to send nothing.
     */
    async create(offerId: number, prepare: () => Promise<CreateBody | null>) {
      await takeTurn({ endpoint: "create" });
      const body = await prepare();
      if (!body) return null;
      const request: VastRequest = {
        endpoint: "create",
        method: "PUT",
        path: `/api/v0/asks/${offerId}/`,
        body: { ...body, client_id: "me", cancel_unavail: true },
      };
      // Not aborted with the client: once it has left, its answer is the quickest way to learn the id.
      const reply = parseReply(replies.createReply, request, await sendWithSession(request));
      return { vastId: reply.new_contract, started: reply.success !== false };
    },

    /** Settles when Vast has accepted the destroy, or knows no such instance. */
    async destroy(id: number): Promise<void> {
      try {
        await call({ endpoint: "destroy", method: "DELETE", path: `/api/v0/instances/${id}/` }, replies.acceptedReply);
      } catch (error) {
        if (!isVastError(error, "no_such_instance")) throw error;
      }
    },

    /** Acceptance says nothing about any one of the ids. */
    async destroyMany(ids: number[]): Promise<void> {
      const body = { instance_ids: ids };
      await call({ endpoint: "destroy", method: "DELETE", path: "/api/v0/instances/", body }, replies.acceptedReply);
    },

    async setState(id: number, state: "running" | "stopped"): Promise<void> {
      const path = `/api/v0/instances/${id}/`;
      await call({ endpoint: "setState", method: "PUT", path, body: { state } }, replies.acceptedReply);
    },

    /** Restarts the container, and keeps its GPUs. */
    async reboot(id: number): Promise<void> {
      const path = `/api/v0/instances/reboot/${id}/`;
      await call({ endpoint: "reboot", method: "PUT", path }, replies.acceptedReply);
    },

    /** Lets this key into one instance. Keys on the account reach only later rentals, and a team can add none. */
    async attachSshKey(id: number, publicKey: string): Promise<void> {
      const request = {
        endpoint: "sshKey",
        method: "POST",
        path: `/api/v0/instances/${id}/ssh/`,
        body: { ssh_key: publicKey },
      } as const;
      await call(request, replies.acceptedReply).catch((error) => {
        // Vast has no code for this.
        if (!isVastError(error, "refused") || !error.message.includes("already associated")) throw error;
      });
    },

    /** What the fleet can spend. */
    async credit() {
      const read = await user();
      await account?.admit(user);
      return read;
    },
  };
}
