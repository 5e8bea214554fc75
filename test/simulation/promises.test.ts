import fc from "fast-check";
import { expect, test } from "vitest";
import { releaseHold } from "../../server/core/monitor/release-hold";
import { SECOND } from "../../server/lib/clock";
import { sum } from "../../server/lib/sum";
import { readEvents } from "../../server/store/events/read";
import { instances } from "../../server/store/schema";
import { BOOTING_STATES, canMove } from "../../server/store/shapes/states";
import { emptyDatabase } from "../support/database";
import { rollOn } from "./change-actions";
import { BROKEN_IMAGE, expectRolloutsToKeepCapacity, expectWholeRevisions } from "./changes";
import { anyStory, perform, rolloutStory } from "./stories";
import { expectMoneyKept, wasDue } from "./work";
import { createWorld, NEVER, OPERATOR, TICK_SECONDS } from "./world";

// `npm run simulate` sets these.
const USUAL_RUNS = 25;
const RUNS = Number(process.env.SIMULATION_RUNS ?? USUAL_RUNS);
const ROLLOUT_RUNS = Math.ceil(RUNS / 3);
const SEED = Number(process.env.SIMULATION_SEED ?? 1);
const TICKS_TO_SETTLE = 16;

/** Gives the kill codes and the events' reasons that the stories reached. */
async function live(stories, numRuns) {
  const [killCodes, reasons] = [new Set(), []];
  await fc.assert(
    fc.asyncProperty(stories, async ({ actions, ...setting }) => {
      const database = await emptyDatabase();
      try {
        const world = await createWorld(database, setting);
        for (const action of actions) await perform(world, action);
        await endFaults(world);
        const rows = await world.db.select().from(instances);
        const events = await readEvents(world.db, { limit: 100_000 });
        const transitions = events.filter(({ type }) => type === "transition");
        for (const { killCode } of rows) killCodes.add(killCode);
        for (const { reason } of events) reasons.push(reason);
        expectNothingBillsUnnoticed(world, rows);
        await expectWholeRevisions(world, rows);
        expectOnlyTheDeadDestroyed(world, rows, transitions);
        expectOneRentalPerDeploy(world);
        expectCapsKept(
          world,
          rows,
          events.filter(({ type }) => type === "teardown"),
        );
        expectLogToReplay(transitions, rows);
      } finally {
        await database.close();
      }
    }),
    { seed: SEED, numRuns, endOnFailure: process.env.SIMULATION_SHRINK === undefined },
  );
  return { killCodes, reasons };
}

test(`the three promises hold through ${RUNS} stories of faults and crashes`, { timeout: 0 }, async () => {
  const { killCodes } = await live(anyStory, RUNS);
  // Fewer stories need not reach every kind of kill.
  if (RUNS < USUAL_RUNS) return;
  expect([...killCodes], "the stories reach these").toEqual(
    expect.arrayContaining(["loading_deadline", "worker_failed", "idle", "crash_loop", "time_limit", "spend_limit"]),
  );
});

test(`and through ${ROLLOUT_RUNS} that begin with a rollout`, { timeout: 0 }, async () => {
  const { reasons } = await live(rolloutStory, ROLLOUT_RUNS);
  if (RUNS < USUAL_RUNS) return;
  const steps = ["Replaced by", "It did not pass", "Its rollout has ended", "starts over with", "rebooted with"];
  const unreached = steps.filter((words) => !reasons.some((reason) => reason.includes(words)));
  expect(unreached, "steps that no story reaches").toEqual([]);
});

async function endFaults(world) {
  world.vast.faults.clear();
  world.crashAfter(Number.POSITIVE_INFINITY, 0);
  for (const { id } of world.vast.rentals()) world.vast.hideFromList(id, 0);
  // A rollout would go on renting, and the fleet is judged at rest.
  await perform(world, { name: "steer", order: "cancel" });
  for (let tick = 0; tick < TICKS_TO_SETTLE; tick++) {
    await (world.edits > 0 ? rollOn(world) : world.tick());
    await world.attempt((services) => releaseHold(services, OPERATOR));
  }
}

const rowOf = (rows, rental) => rows.find((row) => row.label === rental.body.label);
const everOurs = (world) => world.vast.history().filter((rental) => !world.foreign.has(rental.id));

/** A create with no answer, that the list then hid for the whole grace period, cannot be told from one that failed. */
const wasWrittenOff = (world, row) =>
  world.listHasLied && row.killCode !== null && (row.vastId === null || row.firstListedAt > row.killedAt);

function expectNothingBillsUnnoticed(world, rows) {
  for (const rental of world.ours()) {
    const row = rowOf(rows, rental);
    expect(row, `rental ${rental.id} has a row`).toMatchObject({ vastId: rental.id, teardown: null });
    expectMoneyKept(rental, row, TICK_SECONDS + sum(world.outages, ([down, up]) => (up - down) / SECOND));
    if (row.state === "stopped") expect(rental.billing.gpu, `stopped instance ${row.id} bills no GPU`).toBe(0);
    expect(world.gaveUp.has(rental.id), `instance ${row.id} gave up but is kept`).toBe(false);
    // No worker reports a step once the faults have ended, so every short deadline has passed.
    if (world.bootSeconds !== NEVER) expect(BOOTING_STATES, `instance ${row.id} is overdue`).not.toContain(row.state);
    // Without one, a worker that hangs before it runs, or dies while it starts, goes on waiting.
    const isDue = world.silent.has(rental.id)
      ? row.state === "running" && row.lastHeartbeatAt
      : row.state !== "stopped" && !row.starting;
    const awaitsReboot = row.interruption && world.bootSeconds === NEVER && !rental.offline;
    if (isDue && !awaitsReboot) expect(world.sick.has(rental.id), `instance ${row.id} is dead but kept`).toBe(false);
  }
  const unsettled = rows.filter((row) => row.teardown === "pending" || row.state === "requested" || row.pendingOrder);
  expect(unsettled).toEqual([]);
  // With no id to ask Vast for, only its deadline can end a worker that has called.
  const hasOnlyCalled = (row) => row.vastId === null && row.runnerId !== null;
  const ghosts = rows.filter((row) => row.state !== "killed" && !world.vast.rental(row.vastId) && !hasOnlyCalled(row));
  expect(ghosts).toEqual([]);
}

/** It stood in one step of its boot for the whole deadline, not counting the time that the manager was down. */
function wasOverdue(world, row, transitions) {
  const [entered, killed] = transitions.filter(({ instanceId }) => instanceId === row.id).slice(-2);
  const [from, to] = [Date.parse(entered.at), Date.parse(killed.at)];
  const downMs = sum(world.outages, ([down, up]) => Math.max(0, Math.min(up, to) - Math.max(down, from)));
  return row.killCode === `${entered.to}_deadline` && to - from - downMs >= world.bootSeconds * SECOND;
}

function expectOnlyTheDeadDestroyed(world, rows, transitions) {
  for (const id of world.foreign) expect(world.vast.rental(id), `foreign rental ${id} is left alone`).toBeDefined();
  const touched = world.vast.calls.filter(
    (call) => ["setState", "reboot"].includes(call.operation) && world.foreign.has(call.id),
  );
  expect(touched).toEqual([]);

  const removedByRollouts = expectRolloutsToKeepCapacity(world, rows, transitions);
  for (const rental of everOurs(world).filter(({ destroyedAt }) => destroyedAt)) {
    const row = rowOf(rows, rental);
    if (row.killCode === "idle")
      expect(wasDue(world, rental, row), `instance ${row.id} worked: ${row.killReason}`).toBe(true);
    const deserved =
      wasDue(world, rental, row) ||
      world.sick.has(rental.id) ||
      rental.image === BROKEN_IMAGE ||
      removedByRollouts.has(row.id) ||
      world.condemnedLabels.has(row.label) ||
      world.bannedMachines.has(rental.machineId) ||
      wasOverdue(world, row, transitions) ||
      (row.killCode === "not_rented" && wasWrittenOff(world, row));
    expect(deserved, `healthy instance ${row.id} was destroyed: ${row.killReason}`).toBe(true);
  }
}

function expectOneRentalPerDeploy(world) {
  const creates = world.vast.calls.filter((call) => call.operation === "create" && call.status !== 429);
  const labels = creates.map((call) => call.body.label);
  expect(labels).toEqual([...new Set(labels)]);
}

function expectCapsKept(world, rows, teardownEvents) {
  // While Vast's list lies and no other read works, a rental that it hides cannot be counted.
  const showFailed = world.vast.calls.some((call) => call.operation === "show" && call.status !== 200);
  const reopened = (row) => teardownEvents.some((event) => event.instanceId === row.id && event.status === "reopened");
  const isUncountable = (row) => wasWrittenOff(world, row) || (world.listHasLied && showFailed && reopened(row));
  const hidden = new Set(
    everOurs(world)
      .filter((rental) => isUncountable(rowOf(rows, rental)))
      .map(({ id }) => id),
  );
  for (const purchase of world.purchases) {
    const rentals = purchase.filter(({ id }) => !hidden.has(id));
    expect(rentals.length).toBeLessThanOrEqual(world.caps.maxInstances);
    expect(rentals.reduce((total, { dph }) => total + dph, 0)).toBeLessThanOrEqual(world.caps.maxDph + 1e-6);
  }
}

function expectLogToReplay(events, rows) {
  const states = new Map();
  for (const { instanceId, from, to } of events) {
    expect(from).toBe(states.get(instanceId) ?? null);
    expect(from === null || canMove(from, to)).toBe(true);
    states.set(instanceId, to);
  }
  expect(states).toEqual(new Map(rows.map((row) => [row.id, row.state])));
}
