import { eq, sql } from "drizzle-orm";
import { dayOf } from "../../../lib/days";
import { announceChange, type Store } from "../../../store";
import { agentUsage } from "../../../store/schema";

/** No request to the model, with its reply, is larger. */
export const CONTEXT_TOKENS = 30_000;
/** The model's tokenizer is unknown. Prose takes about four bytes a token, and numbers in JSON about two. */
const BYTES_PER_TOKEN = 2;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function clip(text: string, tokens: number): string {
  if (estimateTokens(text) <= tokens) return text;
  return `${Buffer.from(text).toString("utf8", 0, Math.max(0, tokens * BYTES_PER_TOKEN - 10))} [cut]`;
}

const today = ({ clock }: Store) => dayOf(clock.now());

export async function tokensUsedToday(store: Store): Promise<number> {
  const [row] = await store.db
    .select()
    .from(agentUsage)
    .where(eq(agentUsage.day, today(store)));
  return row?.tokens ?? 0;
}

export async function spendTokens(store: Store, tokens: number): Promise<void> {
  await store.db
    .insert(agentUsage)
    .values({ day: today(store), tokens })
    .onConflictDoUpdate({ target: agentUsage.day, set: { tokens: sql`${agentUsage.tokens} + ${tokens}` } });
  await announceChange(store.db, "agent");
}
