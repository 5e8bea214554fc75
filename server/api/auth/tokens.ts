import { and, asc, eq, gt, isNull, or, sql } from "drizzle-orm";
import { z } from "zod";
import { workloadName } from "../../core/workloads/schema";
import { getWorkload } from "../../core/workloads/workloads";
import { iso } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { choice } from "../../lib/inputs";
import { hashSecret, newSecret } from "../../lib/secrets";
import { timeInWords } from "../../lib/text";
import { type Actor, appendEvent, type Db, exclusively, only, type Store, SYSTEM } from "../../store";
import { passes, type Token, tokens } from "../../store/schema";
import { ROLES } from "../../store/shapes/roles";
import { expiryText, hasExpired, parseExpiry } from "./expiry";

const MAX_TOKENS = 500;
const MAX_WORKLOADS_OF_TOKEN = 200;
const ADMIN_NAME = "admin";

const tokenName = z
  .string()
  .trim()
  .regex(/^\P{C}{1,64}$/u, "must be 1 to 64 printable characters");

export const isUnrevoked = isNull(tokens.revokedAt);
/** It is for the whole fleet, and has no end. */
export const isLasting = and(isUnrevoked, isNull(tokens.expiresAt), isNull(tokens.workloads));
/** Only such a token is sure to let an operator in. */
const isWayIn = and(isLasting, eq(tokens.role, "operator"));

export async function listTokens({ db, clock }: Store) {
  const rows = await db.select().from(tokens).orderBy(asc(tokens.id));
  return rows.map(({ hash: _, ...token }) => ({
    ...token,
    createdAt: token.createdAt.toISOString(),
    expiresAt: iso(token.expiresAt),
    expired: hasExpired(token, clock.now()),
    revokedAt: iso(token.revokedAt),
  }));
}

export const newToken = z.object({
  name: tokenName,
  role: choice(ROLES),
  expiresAt: expiryText.nullish(),
  workloads: z
    .array(workloadName)
    .min(1, "must name a workload, or be left out for the whole fleet")
    .max(MAX_WORKLOADS_OF_TOKEN)
    .nullish(),
});

function requireEndsBy(makerEndsAt: Date | null, expiresAt: Date | null): void {
  if (makerEndsAt === null || (expiresAt !== null && expiresAt <= makerEndsAt)) return;
  const end = makerEndsAt.toISOString();
  throw new Refusal("FORBIDDEN", `expiresAt: must be ${end} or earlier, since your own token ends then`);
}

async function storedNames(db: Db, names: string[]): Promise<string[]> {
  const stored = new Set<string>();
  for (const name of names) stored.add((await getWorkload(db, name)).name);
  return [...stored];
}

/** The secret is returned this once, and stored only as a hash. `makerEndsAt` is when the actor's own token expires. */
export function createToken(
  store: Store,
  actor: Actor,
  given: z.infer<typeof newToken>,
  makerEndsAt: Date | null = null,
) {
  return exclusively(store, async (locked) => {
    const { db } = locked;
    const { name, role } = given;
    const now = locked.clock.now();
    const expiresAt = typeof given.expiresAt === "string" ? parseExpiry(given.expiresAt, now) : null;
    requireEndsBy(makerEndsAt, expiresAt);
    const workloads = given.workloads ? await storedNames(db, given.workloads) : null;

    const isValid = and(isUnrevoked, or(isNull(tokens.expiresAt), gt(tokens.expiresAt, now)));
    if ((await db.$count(tokens, and(isValid, sql`lower(${tokens.name}) = lower(${name})`))) > 0) {
      throw new Refusal("CONFLICT", `A token named "${name}" exists. Revoke it, or choose another name.`);
    }
    if ((await db.$count(tokens, isValid)) >= MAX_TOKENS) {
      throw new Refusal("PRECONDITION_FAILED", `There can be at most ${MAX_TOKENS} tokens`);
    }
    const token = newSecret("token");
    const values = { name, role, expiresAt, workloads, hash: hashSecret(token), createdAt: now };
    const { id } = only(await db.insert(tokens).values(values).returning());
    const limits = `${workloads ? `, for ${workloads.join(", ")}` : ""}${expiresAt ? `, until ${timeInWords(expiresAt)}` : ""}`;
    const reason = `Token "${name}" created, with the role ${role}${limits}`;
    await appendEvent(locked, actor, { type: "token", tokenId: id, action: "created", reason });
    return { id, name, role, expiresAt: iso(expiresAt), workloads, token };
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
    const [wayIn, another] = await locked.db.select({ id: tokens.id }).from(tokens).where(isWayIn).limit(2);
    if (wayIn?.id === id && !another) {
      throw new Refusal(
        "CONFLICT",
        "This is the last operator token with no end and no limit to workloads. Make another first.",
      );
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
    const operators = await db.select().from(tokens).where(isWayIn).orderBy(asc(tokens.id));
    const outdated = operators.filter((token) => token.fromEnvironment && token.hash !== hash);
    for (const token of outdated) await markRevoked(locked, SYSTEM, token);

    const standing = operators.find((token) => (hash ? token.hash === hash : !token.fromEnvironment));
    if (standing) return { id: standing.id };
    const secret = adminToken ?? newSecret("token");
    const values = {
      role: "operator",
      fromEnvironment: hash !== undefined,
      revokedAt: null,
      expiresAt: null,
      workloads: null,
    } as const;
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
