import { and, eq, max, sql } from "drizzle-orm";
import type { Uses } from "../../core/fleet/services";
import { Refusal } from "../../lib/errors";
import { createRedactor } from "../../lib/redact";
import { hashSecret } from "../../lib/secrets";
import { type Actor, type Db, exclusively } from "../../store";
import { events } from "../../store/schema";
import { type Change, describeChanges } from "./changes";
import { checkFile } from "./check";
import { mostAdded, warningsOf } from "./consequences";
import { type FleetDocument, readDocument } from "./document";
import { resolveVariables, type Variables } from "./resolve";
import { readStored, type Stored } from "./stored";
import { unlisted, writeFleet } from "./write";

export interface FleetRequest {
  text: string;
  variables: Variables;
  prune: boolean;
}

export interface Plan {
  planId: string;
  changes: Change[];
  /** The most that autopilots may add to the present spend, in $/hour. */
  addedDph: number;
  warnings: string[];
  /** Variables that are not set, and whose stored secrets stay. */
  kept: string[];
  /** What the file does not list, and only `prune` deletes. */
  unlisted: { workloads: string[]; alerts: string[] };
}

/** Moves with whatever a file can set. A hash of the secrets themselves would let a short one be guessed. */
async function markOf(db: Db, { fleet, workloads, channels }: Stored) {
  const versions = [workloads, channels].map((rows) => rows.map(({ name, version }) => [name, version]));
  const policies = Object.values(fleet.workloads).map(({ scaler }) => scaler);
  const isSourceChange = and(eq(events.type, "demand"), sql`${events.data}->>'action' = 'configured'`);
  const sources = await db
    .select({ seq: max(events.seq) })
    .from(events)
    .where(isSourceChange);
  return [fleet.settings, versions, policies, sources];
}

async function carryOut(
  locked: Uses<"redact">,
  actor: Actor,
  document: FleetDocument,
  request: FleetRequest,
): Promise<Plan> {
  const { text, variables, prune } = request;
  const stored = await readStored(locked.db);
  const mark = await markOf(locked.db, stored);
  const { values, kept, hidden } = resolveVariables(document, variables, stored);
  const file = checkFile(document, values);
  locked.redact.learn(...hidden);
  await writeFleet(locked, actor, { document, file, stored, prune });

  const after = await readStored(locked.db);
  const changes = describeChanges(stored, after.fleet, hidden);
  const left = unlisted({ file, stored: after });
  const addedDph = await mostAdded(locked, after.fleet, changes);
  const warnings = await warningsOf(locked, stored, after, changes);
  // Instances come and go while a plan is read. Only a new kind of warning, or more dollars, needs another look.
  const kinds = warnings.map((warning) => warning.replace(/\d+ live instances?/, ""));
  const seen = [mark, changes, kinds, text, Object.entries(variables).sort(), prune];
  return {
    planId: `${hashSecret(JSON.stringify(seen)).slice(0, 32)}-${Math.ceil(100 * addedDph)}`,
    changes,
    addedDph,
    warnings,
    kept,
    unlisted: { workloads: left.workloads.map(({ name }) => name), alerts: left.channels.map(({ name }) => name) },
  };
}

class Rehearsed extends Error {
  constructor(readonly plan: Plan) {
    super("A plan is rolled back");
  }
}

/** Applies the file and rolls that back, so that a plan makes every check and cannot differ from its apply. */
export function planFleet(store: Uses<"redact">, actor: Actor, request: FleetRequest): Promise<Plan> {
  const document = readDocument(request.text);
  // The real redactor would go on masking values that were never saved.
  return exclusively({ ...store, redact: createRedactor() }, async (locked) => {
    throw new Rehearsed(await carryOut(locked, actor, document, request));
  }).catch((error) => {
    if (error instanceof Rehearsed) return error.plan;
    throw error;
  });
}

/** All or nothing, and only if it is still the plan that was seen. A repeat changes nothing. */
export function applyFleet(store: Uses<"redact">, actor: Actor, request: FleetRequest, planId: string): Promise<Plan> {
  const document = readDocument(request.text);
  return exclusively(store, async (locked) => {
    const plan = await carryOut(locked, actor, document, request);
    const [[hash, cents], [hashSeen, centsSeen]] = [plan.planId.split("-"), planId.split("-")];
    if ((hash === hashSeen && Number(cents) <= Number(centsSeen)) || plan.changes.length === 0) return plan;
    throw new Refusal(
      "CONFLICT",
      "The fleet or the file has changed since the plan, so nothing was applied. Plan again.",
    );
  });
}
