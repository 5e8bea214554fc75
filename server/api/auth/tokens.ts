import { and, asc, eq, isNull, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { Refusal } from "../../lib/errors";
import { hashSecret, newSecret } from "../../lib/secrets";
import { type Actor, appendEvent, type Db, exclusively, only, type Store, SYSTEM } from "../../store";
import { passes, type Token, tokens } from "../../store/schema";
import type { Role } from "../../store/shapes/roles";

const MAX_TOKENS = 500;
const ADMIN_NAME = "admin";

export const tokenName = z
  .string()
  .trim()
  .regex(/^\P{C}{1,64}$/u, "must be 1 to 64 printable characters");

export const isValid = isNull(tokens.revokedAt);

export async function listTokens(db: Db) {
  const rows = await db.select().from(tokens).orderBy(asc(tokens.id));
  return rows.map(({ hash: _, createdAt, revokedAt, ...token }) => ({
    ...token,
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  }));
}

/** The secret is returned this once, and stored only as a hash. */
export function createToken(store: Store, actor: Actor, { name, role }: { name: string; role: Role }) {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    if ((await db.$count(tokens, and(isValid, sql`lower(${tokens.name}) = lower(${name})`))) > 0) {
      throw new Refusal("CONFLICT", `A token named "${name}" exists. Revoke it, or choose another name.`);
    }
    if ((await db.$count(tokens, isValid)) >= MAX_TOKENS) {
      throw new Refusal("PRECONDITION_FAILED", `There can be at most ${MAX_TOKENS} tokens`);
    }
    const token = newSecret("token");
    const values = { name, role, hash: hashSecret(token), createdAt: locked.clock.now() };
    const { id } = only(await db.insert(tokens).values(values).returning());
    const reason = `Token "${name}" created, with the role ${role}`;
    await appendEvent(locked, actor, { type: "token", tokenId: id, action: "created", reason });
    return { id, name, role, token };
  });
}

export function revokeToken(store: Store, actor: Actor, id: number): Promise<void> {
  return exclusively(store, async (locked) => {
    const [token] = await locked.db.select().from(tokens).where(eq(tokens.id, id));
    if (!token) throw new Refusal("NOT_FOUND", `There is no token ${id}`);
    if (token.revokedAt) return;
    if (token.fromEnvironment) {
      throw new Refusal("CONFLICT", "This token is ADMIN_TOKEN. Change or unset that variable, and restart.");
    }
    const otherOperators = await locked.db.$count(tokens, and(isValid, eq(tokens.role, "operator"), ne(tokens.id, id)));
    if (token.role === "operator" && otherOperators === 0) {
      throw new Refusal("CONFLICT", "This is the last operator token. Make another first.");
    }
    await markRevoked(locked, actor, token);
  });
}

async function markRevoked(locked: Store, actor: Actor, { id, name }: Token): Promise<void> {
  await locked.db.update(tokens).set({ revokedAt: locked.clock.now() }).where(eq(tokens.id, id));
  await locked.db.delete(passes).where(eq(passes.tokenId, id));
  await appendEvent(locked, actor, {
    type: "token",
    tokenId: id,
    action: "revoked",
    reason: `Token "${name}" revoked`,
  });
}

/** Makes sure that an operator can get in. `madeNow` is the secret of a token that had to be made for it. */
export function ensureOperatorToken(store: Store, adminToken: string | undefined) {
  return exclusively(store, async (locked): Promise<{ id: number; madeNow?: string }> => {
    const { db } = locked;
    const hash = adminToken === undefined ? undefined : hashSecret(adminToken);
    const operators = await db
      .select()
      .from(tokens)
      .where(and(isValid, eq(tokens.role, "operator")))
      .orderBy(asc(tokens.id));
    const outdated = operators.filter((token) => token.fromEnvironment && token.hash !== hash);
    for (const token of outdated) await markRevoked(locked, SYSTEM, token);

    const standing = operators.find((token) => (hash ? token.hash === hash : !token.fromEnvironment));
    if (standing) return { id: standing.id };
    const secret = adminToken ?? newSecret("token");
    const values = { role: "operator", fromEnvironment: hash !== undefined, revokedAt: null } as const;
    const { id } = only(
      await db
        .insert(tokens)
        .values({ ...values, name: ADMIN_NAME, hash: hashSecret(secret), createdAt: locked.clock.now() })
        .onConflictDoUpdate({ target: tokens.hash, set: values })
        .returning(),
    );
    return { id, madeNow: adminToken ? undefined : secret };
  });
}
