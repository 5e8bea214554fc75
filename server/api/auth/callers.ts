import { and, eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { hashSecret, isSecretOf } from "../../lib/secrets";
import type { Scope, Store } from "../../store";
import { instanceOfToken } from "../../store/instances";
import { type Instance, type Token, tokens, type Workload, workloads } from "../../store/schema";
import type { Role } from "../../store/shapes/roles";
import { requireUnexpired } from "./expiry";
import { isUnrevoked } from "./tokens";

/** `tokenId` is null for the visitor of an open demo. */
export interface Person {
  kind: "person";
  name: string;
  role: Role;
  tokenId: number | null;
  scope: Scope;
  expiresAt: Date | null;
  /** Known by a sign-in cookie. */
  inBrowser?: boolean;
}

/** The holder of a workload's enrolment token, which names no instance. */
interface Enroller {
  kind: "enroller";
  workload: Workload;
  secret: string;
}

export type Caller = Person | Enroller | { kind: "worker"; instance: Instance };

export function requireWorker(caller: Caller): Instance {
  if (caller.kind === "worker") return caller.instance;
  throw new Refusal(
    "FORBIDDEN",
    caller.kind === "enroller"
      ? "An enrolment token opens only instances.register. Send other reports with the `token` from its reply."
      : "This report needs the worker's own VAST_MANAGER_TOKEN",
  );
}

/** Someone who needs no token, and may do everything. */
export function trustedPerson(name: string): Person {
  return { kind: "person", name, role: "operator", tokenId: null, scope: null, expiresAt: null };
}

/** Throws a Refusal if the token has expired. */
export function personOf(token: Token, now: Date): Person {
  requireUnexpired(token, now);
  const { id, name, role, workloads, expiresAt } = token;
  return { kind: "person", name, role, tokenId: id, scope: workloads, expiresAt };
}

export async function callerOfToken({ db, clock }: Store, secret: string): Promise<Caller | undefined> {
  const hash = hashSecret(secret);
  if (isSecretOf("worker", secret)) {
    const instance = await instanceOfToken(db, hash);
    return instance && { kind: "worker", instance };
  }
  if (isSecretOf("enrolment", secret)) {
    const [workload] = await db.select().from(workloads).where(eq(workloads.enrolmentTokenHash, hash));
    return workload && { kind: "enroller", workload, secret };
  }
  const [token] = await db
    .select()
    .from(tokens)
    .where(and(eq(tokens.hash, hash), isUnrevoked));
  return token && personOf(token, clock.now());
}
