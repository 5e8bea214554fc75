import { and, asc, eq, lt } from "drizzle-orm";
import type { Deploying } from "../../../core/fleet/deploy";
import { getWorkload } from "../../../core/workloads/workloads";
import { later } from "../../../lib/clock";
import { Refusal } from "../../../lib/errors";
import { type Actor, appendEvent, type Db, exclusively, readPolicy, type Store } from "../../../store";
import { type Suggestion, suggestions } from "../../../store/schema";
import type { Action } from "../../../store/shapes/plans";
import { perform } from "./perform";
import { keyOf, SUGGESTION_LIFE_MS } from "./rejections";
import { actionInWords } from "./words";

const MAX_PENDING = 100;

export function listSuggestions(db: Db, workload: string): Promise<Suggestion[]> {
  return db.select().from(suggestions).where(eq(suggestions.workload, workload)).orderBy(asc(suggestions.id));
}

export async function expireSuggestions({ db, clock }: Store, workload: string): Promise<void> {
  const old = lt(suggestions.at, later(clock.now(), -SUGGESTION_LIFE_MS));
  await db.delete(suggestions).where(and(eq(suggestions.workload, workload), old));
}

function proposerOf({ proposer, action }: Pick<Suggestion, "proposer" | "action">): Actor {
  return proposer === "agent" ? { kind: proposer, name: action.agentName } : { kind: proposer };
}

async function add(locked: Store, proposer: Suggestion["proposer"], workload: string, action: Action): Promise<void> {
  await locked.db.insert(suggestions).values({ workload, proposer, action, at: locked.clock.now() });
  const reason = `${actionInWords(action)}? ${action.reason}`;
  await appendEvent(locked, proposerOf({ proposer, action }), {
    type: "scaler",
    workload,
    action: "suggested",
    reason,
  });
}

/** Makes `actions` the scaler's pending suggestions. One that stays wanted keeps its id, so it can be approved. */
export function syncSuggestions(store: Store, workload: string, actions: readonly Action[]): Promise<void> {
  return exclusively(store, async (locked) => {
    if ((await readPolicy(locked.db, workload)).mode !== "suggest") return;
    const wanted = new Map(actions.map((action) => [keyOf(action), action]));
    for (const { id, action, proposer, status } of await listSuggestions(locked.db, workload)) {
      if (status === "approved") continue;
      const latest = wanted.get(keyOf(action));
      wanted.delete(keyOf(action));
      if (proposer !== "scaler" || status !== "pending") continue;
      const itself = eq(suggestions.id, id);
      // The operator approves a price, so a new price is a new suggestion.
      const repriced = latest?.kind === "rent" && action.kind === "rent" && latest.dph > action.dph;
      if (latest && !repriced) {
        await locked.db.update(suggestions).set({ action: latest, at: locked.clock.now() }).where(itself);
        continue;
      }
      await locked.db.delete(suggestions).where(itself);
      if (latest) await add(locked, "scaler", workload, latest);
    }
    for (const action of wanted.values()) await add(locked, "scaler", workload, action);
  });
}

export function suggestAsAgent(store: Store, workload: string, action: Action): Promise<void> {
  return exclusively(store, async (locked) => {
    const open = (await listSuggestions(locked.db, workload)).filter(({ status }) => status !== "approved");
    const same = open.find((other) => keyOf(other.action) === keyOf(action));
    if (same) {
      const fate = same.status === "pending" ? "already waiting for the operator" : "rejected by the operator";
      throw new Refusal("CONFLICT", `That is ${fate}.`);
    }
    if (open.length >= MAX_PENDING) throw new Refusal("TOO_MANY_REQUESTS", "Too many suggestions are waiting.");
    await add(locked, "agent", workload, action);
  });
}

const outdated = (id: number) =>
  new Refusal("NOT_FOUND", `Suggestion ${id} was already decided, or the plan has changed`);
const isPending = (id: number) => and(eq(suggestions.id, id), eq(suggestions.status, "pending"));

async function decide(locked: Store, operator: Actor, id: number, status: "approved" | "rejected"): Promise<void> {
  const [decided] = await locked.db
    .update(suggestions)
    .set({ status, at: locked.clock.now() })
    .where(isPending(id))
    .returning();
  if (!decided) throw outdated(id);
  const reason = actionInWords(decided.action);
  await appendEvent(locked, operator, { type: "scaler", workload: decided.workload, action: status, reason });
}

export function rejectSuggestion(store: Store, operator: Actor, id: number): Promise<void> {
  return exclusively(store, (locked) => decide(locked, operator, id, "rejected"));
}

/** The action is still the proposer's, so the guards judge it afresh: the fleet may have changed since it was suggested. */
export async function approveSuggestion(services: Deploying, operator: Actor, id: number): Promise<void> {
  const [suggestion] = await services.db.select().from(suggestions).where(isPending(id));
  if (!suggestion) throw outdated(id);
  const workload = await getWorkload(services.db, suggestion.workload);
  await perform(services, proposerOf(suggestion), workload, suggestion.action, (locked) =>
    decide(locked, operator, id, "approved"),
  );
}
