import { max } from "drizzle-orm";
import { HOUR, later, MINUTE, msBetween } from "../../lib/clock";
import { type Condition, defineRecord, exclusively, firstRaised, only, type Store, syncConditions } from "../../store";
import { instances } from "../../store/schema";
import type { VastError } from "../../vast/errors";

const WAIT_MS = { first: MINUTE, longest: 30 * MINUTE };
/** With no rental tried for this long, nothing says that Vast still refuses. */
const FORGOTTEN_MS = HOUR;
/** These name the cause better, and end as soon as it does. */
const EXPLANATIONS = ["credit_spent", "key_refused", "two_factor", "wrong_account"] as const;

const ADVICE =
  "Check the account's credit, its email's verification, and the key's permissions. " +
  "The autopilot tries one rental at a time, at growing intervals.";

interface AccountRefusal {
  message: string;
  at: string;
  /** Refusals in a row. */
  count: number;
  /** The deploys up to this one were saved before it, and would meet the same answer. */
  lastDeployId: number;
}

/** Vast's refusal of a create for a reason that no other offer would escape. */
const record = defineRecord<{ refusal: AccountRefusal | null }>("accountRefusal");

export async function readAccountRefusal({ db }: Store): Promise<AccountRefusal | null> {
  return (await record.read(db))?.refusal ?? null;
}

/** Until when the autopilot leaves Vast alone. */
export function retryAt({ at, count }: AccountRefusal): Date {
  return later(new Date(at), Math.min(WAIT_MS.longest, WAIT_MS.first * 2 ** (count - 1)));
}

export function noteAccountRefusal(store: Store, { message }: VastError): Promise<void> {
  return exclusively(store, async (locked) => {
    const { db, clock } = locked;
    const count = ((await readAccountRefusal(locked))?.count ?? 0) + 1;
    const { id } = only(await db.select({ id: max(instances.id).mapWith(Number) }).from(instances));
    await record.write(db, { refusal: { message, at: clock.now().toISOString(), count, lastDeployId: id } });
  });
}

export async function forgetAccountRefusal(store: Store): Promise<void> {
  if (await readAccountRefusal(store)) await record.write(store.db, { refusal: null });
}

export async function announceAccountRefusal(store: Store): Promise<void> {
  const refusal = await readAccountRefusal(store);
  const wanted: Condition[] = [];
  if (
    refusal &&
    msBetween(new Date(refusal.at), store.clock.now()) < FORGOTTEN_MS &&
    !(await firstRaised(store.db, EXPLANATIONS))
  ) {
    wanted.push({ kind: "account_refused", message: `${refusal.message}. ${ADVICE}` });
  } else if (refusal) await forgetAccountRefusal(store);
  await syncConditions(store, ["account_refused"], wanted);
}
