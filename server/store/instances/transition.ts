import { randomUUID } from "node:crypto";
import { eq, sql } from "drizzle-orm";
import { later, SECOND } from "../../lib/clock";
import { anyOf, type Db, only, rowsOf, type Store } from "../db/database";
import { appendEvent, exclusively, TAKE_EVENT_LOG } from "../events/append";
import { type Instance, type Intended, instances, type NewInstance, type Reported } from "../schema";
import { type Actor, actorName, type NewEvent } from "../shapes/events";
import type { KillCode } from "../shapes/kill-codes";
import { canMove, type State } from "../shapes/states";
import { hasId } from "./read";
import { setFromPatch, toPatch, writerOf } from "./write";

export interface Change {
  to: State;
  actor: Actor;
  reason: string;
  code?: KillCode;
  /** What goes with the new state, in the same update. */
  intended?: Partial<Intended>;
  reported?: Partial<Reported>;
}

export interface Move {
  instance: Instance;
  change: Change;
  at: Date;
  /** Goes on the machine's record if the move is made. */
  benchmark?: { rate: number; suspect: boolean };
}

/** Returns false, having changed nothing, if the instance has moved on since `instance` was read. */
export async function transition({ db, clock }: Store, instance: Instance, change: Change): Promise<boolean> {
  const [moved] = await transitionAll(db, [{ instance, change, at: clock.now() }]);
  return Boolean(moved);
}

/**
 * The one door for state: guarded updates and their events, in a single statement. A move gives null if its instance
 * has moved on. An instance gets its runner id as it first registers.
 */
export async function transitionAll(db: Db, moves: Move[]): Promise<({ runnerId: number | null } | null)[]> {
  const rows = moves.map(describe);
  // The event log's lock depends on no row, so PostgreSQL takes it first, before any row lock.
  const statement = sql`
    with moved as (
      update instances set ${setFromPatch(rows)},
        runner_id = coalesce(runner_id, case when patch->>'state' = 'registered' then nextval('runner_ids') end)
      from jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb)
        as move(place integer, id integer, version integer, patch jsonb, actor text, event jsonb, benchmark jsonb)
      where ${TAKE_EVENT_LOG} and instances.id = ${anyOf(moves.map(({ instance }) => instance.id))}
        and instances.id = move.id and instances.version = move.version
      returning place, instances.id, runner_id, state_since, actor, event, benchmark,
        machine_id, gpu_name, num_gpus, workload, revision
    ), logged as (
      insert into events (at, type, actor, instance_id, data)
      select state_since, 'transition', actor, id, event from moved order by place
    ), recorded as (
      insert into host_results (machine_id, gpu_name, num_gpus, workload, revision, instance_id, rate, suspect, at)
      select machine_id, gpu_name, num_gpus, workload, revision, id, (benchmark->'rate')::float8,
        (benchmark->'suspect')::boolean, state_since
      from moved where (benchmark, machine_id, gpu_name, num_gpus) is not null order by place
    )
    select place, runner_id from moved`;
  const moved = await rowsOf<{ place: number; runner_id: number | null }>(db, statement);
  const byPlace = new Map(moved.map(({ place, runner_id }) => [place, { runnerId: runner_id }]));
  return moves.map((_, place) => byPlace.get(place) ?? null);
}

function describe({ instance, change, at, benchmark }: Move, place: number) {
  const { id, version, workload, state: from } = instance;
  const { to, actor, reason, code } = change;
  if (!canMove(from, to)) throw new Error(`An instance cannot go from ${from} to ${to}`);
  const values = {
    deadlineAt: deadlineOnEntering(to, instance, at),
    warning: null,
    warningCode: null,
    releasedAt: null,
    progress: null,
    starting: null,
    stateCause: null,
    // An order to a worker that is booting outlasts its next step.
    ...(to !== "params_done" && to !== "bench_done" && to !== "running" && { command: null, interruption: null }),
    // What was wrong with it stays on the row of one that is leaving.
    ...(to !== "draining" && to !== "killed" && { failure: null, gpuUse: null, warmSince: null, idleSince: null }),
    ...((to === "loading" || to === "registered") && { vitals: null, fetchTrend: null, restartedAt: null }),
    // A container that is started again has no past.
    ...(from === "stopped" && to === "loading" && { lastHeartbeatAt: null, restarts: 0 }),
    ...change.intended,
    ...change.reported,
    state: to,
    stateSince: at,
    version: version + 1,
  };
  const event: Omit<Extract<NewEvent, { type: "transition" }>, "type"> = {
    instanceId: id,
    workload,
    from,
    to,
    reason,
    code,
  };
  return { place, id, version, patch: toPatch(values), actor: actorName(actor), event, benchmark };
}

export type Newcomer = Omit<NewInstance, "uuid" | "createdAt" | "createdBy" | "stateSince"> &
  Pick<Partial<NewInstance>, "uuid">;

/** The same door for an instance's first state. */
export function admit(store: Store, actor: Actor, values: Newcomer, reason: string): Promise<Instance> {
  return exclusively(store, async (locked) => {
    const now = locked.clock.now();
    const birth = { createdAt: now, stateSince: now, createdBy: actorName(actor) };
    const deadlineAt = deadlineOnEntering(values.state, values, now);
    const instance = only(
      await locked.db
        .insert(instances)
        .values({ uuid: randomUUID(), deadlineAt, ...values, ...birth })
        .returning(),
    );
    const { id: instanceId, workload, state: to } = instance;
    await appendEvent(locked, actor, { type: "transition", instanceId, workload, from: null, to, reason });
    return instance;
  });
}

function deadlineOnEntering(state: State, { origin, deadlines }: Pick<Instance, "origin" | "deadlines">, now: Date) {
  // `requested` is timed from the create call, and `running` from the first heartbeat.
  if (state === "requested" || state === "running" || state === "stopped" || state === "killed") return null;
  // An adopted instance owes no reports. The waits that we start ourselves still end.
  if (origin === "adopted" && state !== "loading" && state !== "draining") return null;
  return later(now, deadlines[state] * SECOND);
}

/** For an adopted instance whose worker turns out to have a workload, or ids from the Go manager. */
export const identify = (db: Db, id: number, names: Partial<Pick<Instance, "workload" | "uuid" | "runnerId">>) =>
  writerOf<typeof names>()(db, hasId(id), names);

export const renameInstances = (db: Db, from: string, workload: string) =>
  writerOf<Pick<Instance, "workload">>()(db, eq(instances.workload, from), { workload });
