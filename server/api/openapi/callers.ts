import type { Role } from "../../store/shapes/roles";
import { SESSION_COOKIE } from "../auth/access";

export const SECURITY_SCHEMES = {
  token: { type: "http", scheme: "bearer", description: "A person's or a script's token, from tokens.create" },
  cookie: {
    type: "apiKey",
    in: "cookie",
    name: SESSION_COOKIE,
    description: "From POST /auth/sign-in. It counts only on the manager's own pages",
  },
  workerToken: { type: "http", scheme: "bearer", description: "The VAST_MANAGER_TOKEN in a rental's container" },
};

/** `scoped` says that a token which is limited to some workloads gets its own part. */
export type Callers = "anyone" | "worker" | { roles: readonly Role[]; scoped: boolean };

/** The fields of an operation that say who may call it. */
export function describeCallers(callers: Callers) {
  if (callers === "anyone") return { security: [], description: "It needs no token." };
  if (callers === "worker") return { security: [{ workerToken: [] }], description: "It needs a worker's own token." };
  const { roles, scoped } = callers;
  const limited = scoped ? "gets only its own" : "may not call it";
  return {
    security: [{ token: [] }, { cookie: [] }],
    description: `It needs the role ${roles.join(" or ")}. A token that is limited to some workloads ${limited}.`,
    "x-roles": roles,
    "x-limited-tokens": scoped,
  };
}
