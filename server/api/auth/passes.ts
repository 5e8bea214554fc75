import { and, eq, gt } from "drizzle-orm";
import { DAY, later } from "../../lib/clock";
import { hashSecret, newSecret } from "../../lib/secrets";
import { appendEvent, type Store } from "../../store";
import { passes, type Token, tokens } from "../../store/schema";
import { isValid } from "./tokens";

export const SESSION_LIFE_MS = 30 * DAY;

type Kind = "session" | "code";

const isGood = (kind: Kind, now: Date) => and(eq(passes.kind, kind), gt(passes.expiresAt, now));

export async function issuePass({ db, clock }: Store, kind: Kind, tokenId: number, lifeMs: number) {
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

/** Uses the code up, and returns the token that it stood for. */
export async function redeemCode({ db, clock }: Store, code: string): Promise<number | undefined> {
  const [pass] = await db
    .delete(passes)
    .where(and(eq(passes.hash, hashSecret(code)), isGood("code", clock.now())))
    .returning();
  return pass?.tokenId;
}

export async function tokenOfSession({ db, clock }: Store, session: string): Promise<Token | undefined> {
  const [row] = await db
    .select({ token: tokens })
    .from(passes)
    .innerJoin(tokens, eq(tokens.id, passes.tokenId))
    .where(and(eq(passes.hash, hashSecret(session)), isGood("session", clock.now()), isValid));
  return row?.token;
}

export async function endSession(store: Store, session: string): Promise<void> {
  const token = await tokenOfSession(store, session);
  if (!token) return;
  await store.db.delete(passes).where(eq(passes.hash, hashSecret(session)));
  const event = { tokenId: token.id, action: "signed_out", reason: `${token.name} signed out of a browser` } as const;
  await appendEvent(store, { kind: "operator", name: token.name }, { type: "token", ...event });
}

export async function anyoneSignedIn({ db, clock }: Store): Promise<boolean> {
  return (await db.$count(passes, isGood("session", clock.now()))) > 0;
}
