import { and, eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { hashSecret, isSecretOf } from "../../lib/secrets";
import type { Store } from "../../store";
import { instanceOfToken } from "../../store/instances";
import { type Instance, type Token, tokens, type Workload, workloads } from "../../store/schema";
import type { Role } from "../../store/shapes/roles";
import { isValid } from "./tokens";

/** `tokenId` is null for the visitor of an open demo. */
export interface Person {
  kind: "person";
  name: string;
  role: Role;
  tokenId: number | null;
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

export const DEMO_VISITOR: Person = { kind: "person", name: "demo", role: "operator", tokenId: null };

export function personOf({ id, name, role }: Token): Person {
  return { kind: "person", name, role, tokenId: id };
}

export async function callerOfToken({ db }: Store, secret: string): Promise<Caller | undefined> {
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
    .where(and(eq(tokens.hash, hash), isValid));
  return token && personOf(token);
}
