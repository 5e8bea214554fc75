import { expect, test } from "vitest";
import { callsTo, hostRecord } from "../../core/fleet/support";
import { CRASHING, startRolling } from "./support";

/**
 * A workload saved with new commands, and workers that obey `update`. `ails(worker, revision)` says how one fails
 * on that revision, if it does: a way in which the real script cannot be made to.
 */
async function startUpdating(size, ails) {
  const commands = { run: "first" };
  const deadlines = { registered: 60, running: 60, draining: 60, loading: 200 };
  const fleet = await startRolling({ size, workload: { commands, deadlines }, edit: {} });
  const workers = fleet.old.map((worker) => ({ ...worker, starts: 0, boots: 1, revision: 1 }));

  async function startOver(worker) {
    await worker.report("register", { bootId: `start ${++worker.starts}`, script: 3 });
    worker.isSilent = ails(worker, null) === "stalls";
    if (worker.isSilent) return;
    await fetch(`${fleet.url}/worker/job`, { headers: { authorization: `Bearer ${worker.token}` } });
    worker.revision = (await fleet.instance(worker.id)).revision;
    await worker.report("heartbeat", { script: 3, done: worker.done });
    const ailment = ails(worker, worker.revision);
    if (ailment === "fails") return worker.report("failed", { reason: "setup failed" });
    if (ailment === "downloads") return;
    await worker.report("running");
    worker.isSilent = ailment === "hangs" || ailment === "exits";
    if (ailment === "exits") fleet.vast.exit(worker.vastId);
  }

  async function each() {
    for (const worker of workers) {
      const boots = fleet.vast.rental(worker.vastId)?.boots;
      if (boots > worker.boots) await startOver(Object.assign(worker, { boots }));
      if (worker.isSilent || !boots) continue;
      const signs = ails(worker, worker.revision) === "crashes" && CRASHING;
      const [command] = (await worker.report("heartbeat", { script: 3, done: worker.done, ...signs })).commands;
      if (command) await startOver(Object.assign(worker, { done: command.id }));
    }
  }

  await each();
  await fleet.order("save", { commands: { run: "second" } });
  await fleet.order("rollout");
  const standing = async () =>
    (await fleet.api.query("instances.list")).instances.map(({ state, revision }) => `${state} ${revision}`);
  return Object.assign(fleet, { workers, startOver, standing, how: { each } });
}

const onSecond = (ailment) => (_, revision) => revision === 2 && ailment;

test.each([
  ["hangs", "running 1", 1],
  ["exits", "killed 2", 0],
])("a canary whose container %s on the new commands is the only one to get them", async (ailment, canary, reboots) => {
  const fleet = await startUpdating(2, onSecond(ailment));
  expect(await fleet.settle(fleet.how)).toMatchObject({ state: "stopped" });
  await fleet.turns(3, fleet.how);
  expect(await fleet.standing()).toEqual([canary, "running 1"]);
  expect(callsTo(fleet, "reboot")).toHaveLength(reboots);
  expect((await hostRecord(fleet)).filter(({ failure }) => failure)).toEqual([]);
});

test("a worker that falls silent before it fetches its job gets one reboot, and is then ended", async () => {
  const fleet = await startUpdating(1, () => "stalls");
  await fleet.settle(fleet.how);
  expect([await fleet.standing(), callsTo(fleet, "reboot").length]).toEqual([["killed 1"], 1]);
});

test("a worker that crashes after it has passed gets its old commands back", async () => {
  let isLate = false;
  const fleet = await startUpdating(3, ({ id }, revision) => isLate && id === 1 && revision === 2 && "crashes");
  await fleet.turnUntil(({ passed }) => passed > 0, fleet.how);
  isLate = true;
  expect(await fleet.settle(fleet.how)).toMatchObject({ state: "stopped" });
  await fleet.turn(fleet.how);
  expect(await fleet.standing()).toEqual(["running 1", "running 1", "running 1"]);
});

test("a worker that was failing already is no canary, and does not stop it", async () => {
  const fleet = await startUpdating(2, ({ id }) => id === 1 && "crashes");
  expect(await fleet.settle(fleet.how)).toMatchObject({ state: "done", passed: 1 });
  expect(await fleet.standing()).toEqual(["running 2", "running 2"]);
});

test("a revision that is only on trial is not one to fall back on", async () => {
  const fleet = await startUpdating(1, onSecond("downloads"));
  await fleet.turns(2, fleet.how);
  await fleet.order("save", { commands: { run: "third" } });
  expect((await fleet.order("rollout")).rollout).toMatchObject({ revision: 3, from: 1, fallback: 1 });
});

test("it can be tried again before the undo has ended, and ending it gives the bad commands to nobody", async () => {
  const fleet = await startUpdating(1, onSecond("fails"));
  await fleet.turnUntil(({ state }) => state === "stopped", fleet.how);
  expect((await fleet.order("resumeRollout")).rollout).toMatchObject({ state: "running" });
  await fleet.settle(fleet.how);
  await fleet.order("cancelRollout");
  await fleet.startOver(fleet.workers[0]);
  expect(await fleet.standing()).toEqual(["running 1"]);
});
