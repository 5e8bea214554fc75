import type { IncomingMessage } from "node:http";
import { parse as parseCookies } from "cookie";
import { LRUCache } from "lru-cache";
import { type Config, isLoopback } from "../../lib/config";
import { Refusal } from "../../lib/errors";
import { rateLimit } from "../../lib/rate-limit";
import { hashSecret, isGenerated } from "../../lib/secrets";
import type { Store } from "../../store";
import type { Role } from "../../store/shapes/roles";
import { type Caller, callerOfToken, type Person, personOf, trustedPerson } from "./callers";
import { tokenOfSession } from "./passes";
import { needsWholeFleet } from "./scope";

export const SESSION_COOKIE = "vast_manager_session";

export type Access = ReturnType<typeof createAccess>;

export function sessionOf(request: IncomingMessage): string | undefined {
  return parseCookies(request.headers.cookie ?? "")[SESSION_COOKIE];
}

export function isOpenDemo(config: Config): boolean {
  return config.demo && isLoopback(config.host);
}

export function requireRole(caller: Caller, roles: readonly Role[]): Person {
  if (caller.kind !== "person") throw new Refusal("FORBIDDEN", "A worker's token opens only its own reports");
  if (!roles.includes(caller.role)) {
    throw new Refusal(
      "FORBIDDEN",
      `This needs the role ${roles.join(" or ")}, and "${caller.name}" has the role ${caller.role}`,
    );
  }
  return caller;
}

/** Says who is behind a request. */
export function createAccess(store: Store, config: Config) {
  const failures = rateLimit("failed sign-in attempts", 20, 60);
  const calls = {
    person: rateLimit("calls with this token", 5_000, 10),
    worker: rateLimit("calls from this worker", 600, 10),
  };
  const provenPairs = new LRUCache<string, true>({ max: 1_000 });

  function addressOf({ headers, socket }: IncomingMessage): string {
    // The last entry is the one that our own proxy wrote.
    const forwarded = String(headers["x-forwarded-for"] ?? "").split(",");
    return (config.trustProxy && forwarded.at(-1)?.trim()) || (socket.remoteAddress ?? "");
  }

  function isFromAnotherSite({ headers }: IncomingMessage): boolean {
    if (headers.origin === undefined) return /^(cross|same)-site$/.test(String(headers["sec-fetch-site"]));
    const host = URL.parse(headers.origin)?.host;
    return !host || (host !== headers.host && host !== URL.parse(config.publicUrl ?? "")?.host);
  }

  /** A browser sends its cookie whichever site asks, so the cookie counts only on our own pages. */
  function requireOwnOrigin(request: IncomingMessage): void {
    if (isFromAnotherSite(request)) {
      throw new Refusal("FORBIDDEN", "This request comes from another site. Behind a proxy, set PUBLIC_URL.");
    }
  }

  /** The Host check stops DNS rebinding; a forwarded request means that the port has been published. */
  function visitsOpenDemo({ headers }: IncomingMessage): boolean {
    const direct = !headers["x-forwarded-for"] && !headers.forwarded;
    return isOpenDemo(config) && direct && isLoopback(URL.parse(`http://${headers.host}`)?.hostname ?? "");
  }

  async function byToken(request: IncomingMessage, secret: string): Promise<Caller> {
    const address = addressOf(request);
    // Only a token that a person chose can be guessed. Guessing locks out neither the others, nor one already in use.
    const pair = isGenerated(secret) ? undefined : `${address} ${hashSecret(secret)}`;
    if (pair && !provenPairs.get(pair)) await failures.check(address);
    const caller = await callerOfToken(store, secret);
    if (!caller) {
      await failures.spend(address);
      throw new Refusal("UNAUTHORIZED", "This token is not valid");
    }
    if (pair) provenPairs.set(pair, true);
    return caller;
  }

  async function identify(request: IncomingMessage, token?: string): Promise<Caller> {
    const secret = token ?? /^bearer\s+(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
    if (secret !== undefined) return byToken(request, secret.trim());
    const session = sessionOf(request);
    const signedIn = session === undefined ? undefined : await tokenOfSession(store, session);
    if (!signedIn && !visitsOpenDemo(request)) {
      throw new Refusal("UNAUTHORIZED", "Sign in, or send the header Authorization: Bearer <token>");
    }
    requireOwnOrigin(request);
    return signedIn ? { ...personOf(signedIn, store.clock.now()), inBrowser: true } : trustedPerson("demo");
  }

  /** `budget` names a separate allowance, so that a flood of one kind of call cannot lock out the others. */
  function countCall(caller: Caller, budget = ""): Promise<void> {
    if (caller.kind === "enroller") return calls.worker.spend(`enrolling ${caller.workload.name}`);
    return caller.kind === "person"
      ? calls.person.spend(`${caller.tokenId} ${budget}`)
      : calls.worker.spend(`${caller.instance.id} ${budget}`);
  }

  /** For a plain HTTP route that keeps to the person's scope: one with one of these roles, within their rate limit. */
  async function requireScoped(request: IncomingMessage, roles: readonly Role[]): Promise<Person> {
    const person = requireRole(await identify(request), roles);
    await countCall(person);
    return person;
  }

  return {
    identify,
    countCall,
    requireOwnOrigin,
    requireScoped,
    /** The same for any other route, which a limited token may not use. */
    async requirePerson(request: IncomingMessage, roles: readonly Role[]): Promise<Person> {
      const person = await requireScoped(request, roles);
      if (person.scope) throw needsWholeFleet("This route");
      return person;
    },
  };
}
