import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  callsTo,
  destroys,
  failAlways,
  holdCall,
  hostRecord,
  order,
  PAST_GRACE,
  quickFleet,
  spend,
  stateOf,
} from "./support";

/** $0.30/h for its GPU and $0.05/h for its disk. */
async function runningWorker(options = {}) {
  const fleet = await quickFleet(options);
  const worker = await fleet.run({ offer: { dph_base: 0.3, storage_cost: 0.18 }, deploy: { diskGb: 200 } });
  fleet.vast.fastForward(worker.vastId);
  return { fleet, worker, rental: fleet.vast.rental(worker.vastId) };
}

async function stoppedWorker(options = {}) {
  const { fleet, worker, rental } = await runningWorker(options);
  await order(fleet, "stop", worker);
  await fleet.tick();
  return { fleet, worker, rental };
}

describe("a stopped instance", () => {
  test.each(["exited", "stopped"])("that Vast shows as %s is kept, and bills its disk", async (stoppedStatus) => {
    const { fleet, worker } = await stoppedWorker({ simulator: { quirks: { stoppedStatus } } });

    await order(fleet, "stop", worker);
    await fleet.pass(PAST_GRACE);

    expect(await fleet.instance(worker.id)).toMatchObject({ state: "stopped", warning: null, deadlineAt: null });
    expect(await spend(fleet)).toBeCloseTo(0.05);
    expect(callsTo(fleet, "setState")).toHaveLength(1);
  });

  test("counts at its full price, and is flagged, until Vast takes the stop", async () => {
    const { fleet, worker, rental } = await runningWorker();
    const mend = failAlways(fleet, "setState", ERROR_REPLIES.unavailable);
    await order(fleet, "stop", worker);
    await fleet.pass(120);
    expect(await spend(fleet)).toBeCloseTo(0.35);
    expect(await fleet.conditions()).toEqual(["order_stuck"]);

    await fleet.restart(mend);
    await fleet.tick();

    expect(rental.status).toBe("exited");
    expect(await fleet.conditions()).toEqual([]);
  });

  test.each([
    { actual_status: "running", intended_status: "running" },
    { actual_status: "exited", intended_status: "running" },
    { actual_status: "frozen", intended_status: "frozen" },
  ])("is stopped again when Vast shows %j", async (statuses) => {
    const { fleet, worker, rental } = await stoppedWorker();

    fleet.vast.patch(worker.vastId, statuses);
    await fleet.pass(40);

    expect(rental.row).toMatchObject({ actual_status: "exited", intended_status: "stopped" });
    expect(await fleet.instance(worker.id)).toMatchObject({ state: "stopped", warning: null });
  });

  test("is written off if it disappears", async () => {
    const { fleet, worker } = await stoppedWorker();

    fleet.vast.vanish(worker.vastId);
    await fleet.pass(PAST_GRACE);

    expect(await fleet.instance(worker.id)).toMatchObject({ killCode: "disappeared", teardown: "confirmed" });
  });
});

describe("a start", () => {
  test("leads through loading, where exited is no verdict, back to running", async () => {
    const { fleet, worker, rental } = await stoppedWorker();
    fleet.vast.faults.add({ operation: "setState", reply: { status: 200, body: { success: true } } });

    await order(fleet, "start", worker);
    await order(fleet, "start", worker);
    await fleet.pass(PAST_GRACE);
    expect([await stateOf(fleet, worker), rental.status]).toEqual(["loading", "exited"]);
    fleet.vast.recover(worker.vastId);
    await worker.report("register", { bootId: "second" });
    await worker.report("running");
    await fleet.pass(PAST_GRACE);

    expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", runnerId: 1, benchRate: 50 });
    expect(callsTo(fleet, "setState").map((call) => call.body.state)).toEqual(["stopped", "running"]);
  });

  test("passes the money gate", async () => {
    const { fleet, worker } = await stoppedWorker({ settings: { maxDph: 0.5, maxInstances: 2 } });
    await fleet.rent({ dph_total: 0.4 });

    await expect(order(fleet, "start", worker)).rejects.toMatchObject({ code: "PRECONDITION_FAILED" });
    await fleet.api.mutate("settings.update", { maxDph: 0.75 });
    expect(await order(fleet, "start", worker)).toMatchObject({ state: "loading" });
  });

  test("that overtakes its stop still restarts the container, so that the worker registers again", async () => {
    const { fleet, worker, rental } = await runningWorker();

    await order(fleet, "stop", worker);
    await order(fleet, "start", worker);
    await fleet.tick();

    expect(rental).toMatchObject({ status: "running", boots: 2 });
  });

  test("that is overtaken by a stop ends stopped", async () => {
    const { fleet, worker, rental } = await stoppedWorker();
    const start = holdCall(fleet, { operation: "setState" });
    await order(fleet, "start", worker);
    const acting = fleet.monitor.act();
    await start.arrived();

    await order(fleet, "stop", worker);
    start.release();
    await acting;

    expect([await stateOf(fleet, worker), rental.status]).toEqual(["stopped", "exited"]);
  });

  test.each(["refusedWith200", "startQueued"])(
    "whose reply was lost is not undone by %s once its worker is back",
    async (reply) => {
      const { fleet, worker, rental } = await stoppedWorker({ workload: { deadlines: { registered: 60 } } });
      fleet.vast.faults.add({ operation: "setState", reply: "drop", applied: true });
      fleet.vast.faults.add({ operation: "setState", reply: ERROR_REPLIES[reply] });
      await order(fleet, "start", worker);
      await fleet.monitor.act();

      await worker.report("register", { bootId: "second" });
      await fleet.pass(20);
      expect([await stateOf(fleet, worker), rental.status]).toEqual(["registered", "running"]);

      await fleet.pass(60);
      expect((await fleet.instance(worker.id)).killCode).toBe("registered_deadline");
    },
  );

  test("that is queued goes ahead if the GPUs come free in time, however long it then boots", async () => {
    const { fleet, worker, rental } = await stoppedWorker({ simulator: { bootSeconds: 8 * PAST_GRACE } });
    fleet.vast.takeGpus(worker.vastId);
    await order(fleet, "start", worker);
    await fleet.tick();

    fleet.vast.freeGpus(worker.vastId);
    await fleet.pass(3 * PAST_GRACE);

    expect([await stateOf(fleet, worker), rental.status]).toEqual(["loading", "running"]);
  });

  test.each([
    ["stays queued", (fleet, { vastId }) => fleet.vast.takeGpus(vastId), /let to someone else/],
    [
      "is refused",
      (fleet) => fleet.vast.faults.add({ operation: "setState", reply: ERROR_REPLIES.missingBilling }),
      /missing_billing/,
    ],
    ["brings no worker up", () => {}, /did not come up/],
  ])("that %s is cancelled with its disk intact, and the operator is told", async (_, arrange, reason) => {
    const { fleet, worker, rental } = await stoppedWorker({ workload: { deadlines: { loading: 70 } } });
    arrange(fleet, worker);

    await order(fleet, "start", worker);
    await fleet.pass(100);
    fleet.vast.freeGpus(worker.vastId);

    expect([await stateOf(fleet, worker), rental.status]).toEqual(["stopped", "exited"]);
    expect((await fleet.status()).conditions).toMatchObject([
      { kind: "start_failed", message: expect.stringMatching(reason) },
    ]);
    expect(destroys(fleet)).toEqual([]);
    expect(await hostRecord(fleet)).toMatchObject([{ failure: null }]);

    await order(fleet, "kill", worker);
    await fleet.tick();
    expect(await fleet.conditions()).toEqual([]);
  });
});
