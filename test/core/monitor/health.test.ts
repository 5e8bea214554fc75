import { describe, expect, test } from "vitest";
import { ERROR_REPLIES } from "../../../server/simulator";
import {
  bannedMachines,
  callsTo,
  failAlways,
  GRACE,
  hostRecord,
  order,
  PAST_GRACE,
  quickFleet,
  stateOf,
} from "../fleet/support";

const patch = (fields) => (vast, id) => vast.patch(id, fields);
const STOPPED = { actual_status: "exited", intended_status: "stopped", cur_state: "stopped", next_state: "stopped" };
const OCI_ERROR = "Error response from daemon: OCI runtime create failed: unknown device";

describe("a running instance that", () => {
  test.each([
    ["exits", (vast, id) => vast.exit(id), "exited"],
    ["is stopped from Vast's console", patch(STOPPED), "exited"],
    ["reads stopped", patch({ ...STOPPED, actual_status: "stopped" }), "exited"],
    ["is frozen", patch({ actual_status: "frozen", intended_status: "frozen" }), "exited"],
    ["cannot restart after a reboot", patch({ actual_status: "created", status_msg: OCI_ERROR }), "exited"],
    ["outlives its contract", patch({ ...STOPPED, end_date: 1_700_000_000 }), "expired"],
    ["goes offline", (vast, id) => vast.offline(id), "offline"],
    ["reads unknown", patch({ actual_status: "unknown" }), "offline"],
    ["vanishes", (vast, id) => vast.vanish(id), "disappeared"],
  ])("%s is doubted for the grace period, then killed and destroyed", async (_, befall, killCode) => {
    const fleet = await quickFleet();
    const [worker, healthy] = await fleet.runMany(2);

    befall(fleet.vast, worker.vastId);
    await fleet.tick();
    await fleet.pass(GRACE - 1);
    expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", warning: expect.any(String) });
    await fleet.pass(1);

    expect(await fleet.instance(worker.id)).toMatchObject({ killCode, teardown: "confirmed" });
    expect(fleet.vast.rentals()).toMatchObject([{ id: healthy.vastId }]);
    expect(await bannedMachines(fleet)).toEqual([]);
  });

  test("shows any harmless oddity is left alone", async () => {
    const fleet = await quickFleet();
    const oddities = [
      { label: null },
      { label: "renamed by hand" },
      ...[null, "loading", "created", "rebooting", "recycling", "scheduling", "a status from the future"].map(
        (actual_status) => ({ actual_status }),
      ),
      { status_msg: OCI_ERROR },
      { machine_id: null, gpu_name: 5, num_gpus: "many", dph_total: null, ports: "none", status_msg: "a\0\ud800" },
    ];
    const workers = await fleet.runMany(oddities.length, { offer: { dph_total: 0.3 } });

    for (const [index, fields] of oddities.entries()) fleet.vast.patch(workers[index].vastId, fields);
    // Behind the simulator's back, which would stop a rental whose contract has ended.
    fleet.vast.rental(workers[0].vastId).row.end_date = 1_700_000_000;
    await fleet.pass(PAST_GRACE);

    expect((await fleet.api.query("instances.list")).instances).toMatchObject(
      workers.map(({ machineId }) => ({ state: "running", warning: null, machineId, dphTotal: 0.3 })),
    );
    expect((await fleet.status()).inventory.known).toBe(true);
  });

  test.each(["exit", "offline"])("recovers from an %s gets a whole grace period the next time", async (trouble) => {
    const fleet = await quickFleet();
    const worker = await fleet.run();

    for (let round = 0; round < 2; round++) {
      fleet.vast[trouble](worker.vastId);
      await fleet.pass(GRACE);
      fleet.vast.recover(worker.vastId);
      await fleet.pass(20);
    }

    expect(await fleet.instance(worker.id)).toMatchObject({ state: "running", warning: null });
  });

  test("is seen exited only once is not killed, however short the grace period", async () => {
    const fleet = await quickFleet({ settings: { graceSeconds: 1 } });
    const worker = await fleet.run();

    fleet.vast.exit(worker.vastId);
    await fleet.pass(20);
    expect(await stateOf(fleet, worker)).toBe("running");
    await fleet.pass(1);

    expect(await stateOf(fleet, worker)).toBe("killed");
  });

  test("exits while draining is not held against its host", async () => {
    const fleet = await quickFleet();
    const worker = await fleet.run();
    await order(fleet, "drain", worker);

    fleet.vast.exit(worker.vastId);
    await fleet.pass(PAST_GRACE);

    expect((await fleet.instance(worker.id)).killCode).toBe("drained");
    expect(await hostRecord(fleet)).toMatchObject([{ failure: null }]);
  });
});

test.each([
  ["unknown", "running"],
  ["offline", "running"],
  ["exited", "killed"],
])("with fresh heartbeats, an instance that reads %s ends up %s", async (actual_status, state) => {
  const fleet = await quickFleet();
  const worker = await fleet.run();

  fleet.vast.patch(worker.vastId, { actual_status });
  await fleet.pass(PAST_GRACE, () => worker.report("heartbeat"));
  expect(await stateOf(fleet, worker)).toBe(state);

  await fleet.pass(PAST_GRACE);
  expect(await stateOf(fleet, worker)).toBe("killed");
});

describe("an instance that the list omits", () => {
  test("is kept while show-one finds it", async () => {
    const fleet = await quickFleet();
    const worker = await fleet.run();

    fleet.vast.hideFromList(worker.vastId);
    await fleet.pass(2 * PAST_GRACE);

    expect(await stateOf(fleet, worker)).toBe("running");
    expect(callsTo(fleet, "show")).not.toEqual([]);
  });

  test("is killed if show-one finds it exited", async () => {
    const fleet = await quickFleet();
    const worker = await fleet.run();

    fleet.vast.hideFromList(worker.vastId);
    fleet.vast.exit(worker.vastId);
    await fleet.pass(2 * PAST_GRACE);

    expect(await fleet.instance(worker.id)).toMatchObject({ killCode: "exited", teardown: "confirmed" });
  });

  test.each(["wrongKey404", "wrongMethod", "emptyBody"])(
    "is kept while show-one answers %s, which holds up no other verdict",
    async (reply) => {
      const fleet = await quickFleet();
      const workers = await fleet.runMany(2);
      failAlways(fleet, "show", ERROR_REPLIES[reply], { when: (call) => call.id === workers[0].vastId });
      await fleet.tick();

      for (const { vastId } of workers) fleet.vast.vanish(vastId);
      await fleet.pass(PAST_GRACE);

      expect(await fleet.states()).toEqual(["running", "killed"]);
    },
  );
});

describe("a new instance", () => {
  test.each([
    ["loading", "Error response from daemon: received unexpected HTTP status: 502 Bad Gateway\n", "pull_error"],
    ["loading", "failed to register layer: no space left on device", "pull_error"],
    ["created", OCI_ERROR, "container_error"],
    ["created", "Error: failed to inject CDI devices", "container_error"],
  ])("that is %s with %j is killed at once, and its machine banned", async (actual_status, status_msg, killCode) => {
    const fleet = await quickFleet();
    const worker = await fleet.rent();

    fleet.vast.patch(worker.vastId, { actual_status, status_msg });
    await fleet.tick();

    expect(await fleet.instance(worker.id)).toMatchObject({
      killCode,
      killReason: expect.stringContaining(status_msg.trim()),
      teardown: "confirmed",
    });
    const [sameMachineAgain] = fleet.vast.offers();
    await expect(
      fleet.api.mutate("deploy.create", { offerId: sameMachineAgain.id, workload: "render" }),
    ).rejects.toMatchObject({ code: "CONFLICT" });
  });

  test.each([
    [null, null],
    ["loading", "4f4fb700ef54: Retrying in 5 seconds"],
    ["loading", "Setting up liberror-perl (0.17029-1) ..."],
    ["loading", "Error response from daemon: No such container: C.41000001"],
    ["created", null],
  ])("that is %s with %j is given time", async (actual_status, status_msg) => {
    const fleet = await quickFleet();
    const worker = await fleet.rent();

    fleet.vast.patch(worker.vastId, { actual_status, status_msg });
    await fleet.pass(PAST_GRACE);

    expect(await fleet.instance(worker.id)).toMatchObject({ state: "loading", warning: null });
  });

  test("that Vast gives up on without a word is killed after the grace period", async () => {
    const fleet = await quickFleet();
    const worker = await fleet.rent();

    fleet.vast.patch(worker.vastId, { ...STOPPED, actual_status: "loading", status_msg: null });
    await fleet.pass(PAST_GRACE);

    expect((await fleet.instance(worker.id)).killReason).toBe("Vast stopped it before it started");
  });
});

test.each([
  [
    "Vast",
    async (fleet, { vastId }) => {
      fleet.vast.recover(vastId);
      await fleet.pass(10);
      fleet.vast.exit(vastId);
    },
  ],
  ["the worker", (_, worker, round) => worker.report("register", { bootId: `boot ${round}` })],
])("a crash loop that %s shows is killed at the eighth crash", async (_, crash) => {
  const fleet = await quickFleet();
  const worker = await fleet.run();

  for (let round = 1; round <= 8; round++) {
    expect(await stateOf(fleet, worker)).not.toBe("killed");
    await crash(fleet, worker, round);
    await fleet.pass(10);
  }

  expect((await fleet.instance(worker.id)).killCode).toBe("crash_loop");
});
