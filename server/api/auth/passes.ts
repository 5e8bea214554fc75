import { and, eq, gt, inArray } from "drizzle-orm";
import { DAY, later } from "../../lib/clock";
import { hashSecret, newSecret } from "../../lib/secrets";
import { appendEvent, type EventOf, exclusively, only, type Store } from "../../store";
import { passes, type Token, tokens } from "../../store/schema";
import { hasExpired } from "./expiry";
import { isLasting, isUnrevoked } from "./tokens";

export const SESSION_LIFE_MS = 30 * DAY;

type Kind = "session" | "code";
export type Holder = Pick<Token, "id" | "name">;
type AccessFields = Pick<EventOf<"token">, "action" | "linkExpiresAt">;

const isGood = (kind: Kind, now: Date) => and(eq(passes.kind, kind), gt(passes.expiresAt, now));

async function issuePass({ db, clock }: Store, kind: Kind, tokenId: number, lifeMs: number) {
  const secret = newSecret(kind);
  const expiresAt = later(clock.now(), lifeMs);
  await db.insert(passes).values({ hash: hashSecret(secret), kind, tokenId, expiresAt });
  return { secret, expiresAt };
}

/** A link that signs one browser in as this token, once. */
export async function issueSignInLink(store: Store, tokenId: number, lifeMs: number) {
  const { secret, expiresAt } = await issuePass(store, "code", tokenId, lifeMs);
  return { path: `/auth/link?code=${secret}`, expiresAt };
}

const endLinks = ({ db }: Store, tokenId: number) =>
  db.delete(passes).where(and(eq(passes.tokenId, tokenId), eq(passes.kind, "code")));

function logAccess(store: Store, { id, name }: Holder, deed: string, fields: AccessFields) {
  const event = { type: "token", tokenId: id, reason: `${name} ${deed}`, ...fields } as const;
  return appendEvent(store, { kind: "operator", name }, event);
}

/** A page shows one code at a time, so its new link ends the token's earlier ones. */
export function replaceSignInLink(store: Store, holder: Holder, lifeMs: number) {
  return exclusively(store, async (locked) => {
    await endLinks(locked, holder.id);
    const link = await issueSignInLink(locked, holder.id, lifeMs);
    const linkExpiresAt = link.expiresAt.toISOString();
    await logAccess(locked, holder, "made a sign-in link", { action: "link_made", linkExpiresAt });
    return link;
  });
}

/** Uses the code up, and returns the token that it stood for. */
export async function redeemCode({ db, clock }: Store, code: string) {
  const [pass] = await db
    .delete(passes)
    .where(and(eq(passes.hash, hashSecret(code)), isGood("code", clock.now())))
    .returning();
  if (!pass) return undefined;
  const holder = only(await db.select().from(tokens).where(eq(tokens.id, pass.tokenId)));
  return hasExpired(holder, clock.now()) ? undefined : { holder, expiresAt: pass.expiresAt };
}

/** Returns the cookie's value. `link` is the one that was used, if any. */
export function beginSession(store: Store, holder: Holder, link?: { expiresAt: Date }): Promise<string> {
  return exclusively(store, async (locked) => {
    const { secret } = await issuePass(locked, "session", holder.id, SESSION_LIFE_MS);
    const fields = { action: "signed_in", linkExpiresAt: link?.expiresAt.toISOString() } as const;
    await logAccess(locked, holder, `signed in to a browser with ${link ? "a link" : "the token"}`, fields);
    return secret;
  });
}

/** The token may have expired. */
export async function tokenOfSession({ db, clock }: Store, session: string): Promise<Token | undefined> {
  const [row] = await db
    .select({ token: tokens })
    .from(passes)
    .innerJoin(tokens, eq(tokens.id, passes.tokenId))
    .where(and(eq(passes.hash, hashSecret(session)), isGood("session", clock.now()), isUnrevoked));
  return row?.token;
}

export async function endSession(store: Store, session: string): Promise<void> {
  const token = await tokenOfSession(store, session);
  if (!token) return;
  await store.db.delete(passes).where(eq(passes.hash, hashSecret(session)));
  await endLinks(store, token.id);
  await logAccess(store, token, "signed out of a browser", { action: "signed_out" });
}

/** A guest, whose token ends or is limited, does not count. */
export async function anyoneSignedIn({ db, clock }: Store): Promise<boolean> {
  const lasting = db.select({ id: tokens.id }).from(tokens).where(isLasting);
  return (await db.$count(passes, and(isGood("session", clock.now()), inArray(passes.tokenId, lasting)))) > 0;
}
