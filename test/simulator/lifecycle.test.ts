import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../server/lib/clock";
import { ERROR_REPLIES } from "../../server/simulator";
import { openSimulator } from "./support";

const states = (row) => [row.actual_status, row.intended_status, row.cur_state, row.next_state].join(" ");

describe("a rental's states", () => {
  it("boots at the given pace, and bills compute only once it runs", async () => {
    const { sim, clock, rent, show } = await openSimulator({ bootSeconds: 100, pace: 10 });
    const id = await rent({ dph_base: 0.4 });
    const seen = [];
    for (const wait of [0, 9, 1]) {
      clock.advance(wait * SECOND);
      seen.push([(await show(id)).actual_status, sim.billingDph()]);
    }
    expect(seen).toEqual([
      [null, 0.0625],
      ["loading", 0.0625],
      ["running", 0.4625],
    ]);
  });

  it.each([
    ["pull_error", "loading stopped stopped stopped", "Error response from daemon"],
    ["oci_error", "created running running running", "OCI runtime create failed"],
    ["dies", "exited running running running", "success"],
  ])("shows the defect %s", async (defect, expected, message) => {
    const { clock, rent, show } = await openSimulator({ bootSeconds: 60 });
    const id = await rent({ defect });
    clock.advance(DAY);
    const row = await show(id);
    expect(states(row)).toBe(expected);
    expect(row.status_msg).toContain(message);
  });

  it("does not finish a boot that was stopped", async () => {
    const { sim, clock, rent, setState } = await openSimulator({ bootSeconds: 60 });
    const id = await rent();
    await setState(id, "stopped");
    clock.advance(HOUR);
    expect(states(sim.rental(id).row)).toBe("exited stopped stopped stopped");
  });

  it("keeps a refused start queued until the GPUs are free or a stop cancels it", async () => {
    const { sim, rent, show, setState } = await openSimulator();
    const [kept, cancelled] = [await rent(), await rent()];
    for (const id of [kept, cancelled]) {
      await setState(id, "stopped");
      sim.takeGpus(id);
      expect(await setState(id, "running")).toEqual(ERROR_REPLIES.startQueued);
      expect(states(await show(id))).toBe("exited running stopped running");
    }
    await setState(cancelled, "stopped");
    for (const id of [kept, cancelled]) sim.freeGpus(id);
    expect(sim.rentals().map(({ status }) => status)).toEqual(["running", "exited"]);
  });

  it("is outbid and resumes, goes offline and returns, exits and flaps", async () => {
    const { sim, clock, rent, show } = await openSimulator({ quirks: { restartAfterExitSeconds: 10 } });
    const id = await rent({}, { price: 0.25 });
    const following = async (action) => {
      action(id);
      return [states(await show(id)), sim.billingDph()];
    };
    const running = ["running running running running", 0.3125];
    expect(await following(sim.outbid)).toEqual(["exited stopped stopped stopped", 0.0625]);
    expect(await following(sim.resume)).toEqual(running);
    expect(await following(sim.offline)).toEqual(["offline running running running", 0]);
    expect(await following(sim.recover)).toEqual(running);
    expect(await following(sim.exit)).toEqual(["exited running running running", 0.0625]);
    expect(await following(() => clock.advance(10 * SECOND))).toEqual(running);
  });
});

describe("billing", () => {
  it("charges by the second, by state and for traffic", async () => {
    const { sim, clock, get, rent, setState, destroy } = await openSimulator({ credit: 100 });
    const from = clock.now().getTime() / SECOND;
    const id = await rent({ dph_base: 0.4, inet_down_cost: 0.01 }, { label: "a" });
    clock.advance(13 * HOUR);
    await setState(id, "stopped");
    clock.advance(3 * HOUR);
    await destroy(id);
    clock.advance(DAY);

    expect((await get("/v0/users/current/")).body.credit).toBeCloseTo(100 - 6.25);
    const charges = async (gte) => (await get("/v0/charges/", { select_filters: { day: { gte, lte: 2e9 } } })).body;
    const [contract] = (await charges(from)).results;
    expect(contract).toMatchObject({ source: `instance-${id}`, amount: 6.25, metadata: { label: "a" } });
    expect(contract.items.map(({ type, amount }) => `${type} ${amount}`)).toEqual(["gpu 5.2", "disk 1", "bwd 0.05"]);
    expect((await charges(from + 12 * 3600)).results[0].amount).toBe(0.65);
    expect((await get("/v0/charges/")).status).toBe(400);
    expect(sim.billingDph()).toBe(0);
  });

  it("stops everything at the moment that credit runs out, while disks bill on", async () => {
    const { sim, clock, get, create, rent, setState } = await openSimulator({ credit: 0.925, quirks: { imageGb: 0 } });
    const id = await rent({ dph_base: 0.4 });
    clock.advance(119 * MINUTE);
    expect(sim.rental(id).status).toBe("running");
    clock.advance(MINUTE + 8 * HOUR);
    expect(states(sim.rental(id).row)).toBe("exited stopped stopped stopped");
    expect((await get("/v0/users/current/")).body).toMatchObject({ credit: 0, balance: expect.closeTo(-0.5) });
    expect(await create(sim.addOffer().id)).toEqual(ERROR_REPLIES.insufficientCredit);
    expect(await setState(id, "running")).toEqual(ERROR_REPLIES.missingBilling);

    sim.setCredit(10);
    await setState(id, "running");
    expect(sim.rental(id).status).toBe("running");
  });
});
