import { expect, it } from "vitest";
import { DAY, HOUR, SECOND } from "../../server/lib/clock";
import { ERROR_REPLIES } from "../../server/simulator/model/replies";
import { openSimulator } from "./support";

const RENTABLE = { rentable: { eq: true } };

it("has the real market's size, and cuts a reply off at random", async () => {
  const { sim, search } = await openSimulator({ machines: undefined });
  const offers = sim.offers();
  const machines = (rows) => new Set(rows.map((row) => row.machine_id)).size;
  expect(offers.length).toBeCloseTo(13_069, -3);
  expect(machines(offers)).toBe(7_357);
  expect(machines(offers.filter(({ rentable }) => rentable)) / 7_357).toBeCloseTo(0.28, 1);

  const ask = () => search({ ...RENTABLE, limit: 2_000, order: [["dph_total", "asc"]] });
  const [first, second] = [await ask(), await ask()];
  expect(first).toHaveLength(512);
  expect(first.filter(({ id }) => second.some((row) => row.id === id)).length).toBeLessThan(200);
});

it("refuses searches and quotes once the day's rows are spent, until midnight UTC", async () => {
  const { sim, clock, call, search } = await openSimulator({ machines: 200, quirks: { searchRowsPerDay: 100 } });
  const [{ id }] = await search({ ...RENTABLE, limit: 60 });
  await search({ limit: 60 });
  for (const body of [{}, { ask_contract_id: { eq: id } }]) {
    const reply = await call("POST", "/v0/bundles/", body);
    expect([reply.status, JSON.stringify(reply.body)]).toEqual([429, expect.stringContaining("search_quota_exceeded")]);
  }
  clock.advance(DAY - (clock.now().getTime() % DAY));
  expect(await search({ limit: 5 })).toHaveLength(5);
  expect(sim.searchRows()).toBe(125);
});

it("takes the GPUs of a machine's other slices when one is rented", async () => {
  const { sim, create, destroy, search } = await openSimulator();
  const [one, two] = [1, 2].map((num_gpus) => sim.addOffer({ machine_id: 7, num_gpus }));
  const { new_contract } = (await create(one.id)).body;
  expect(await search(RENTABLE)).toEqual([]);
  expect(await create(two.id)).toEqual(ERROR_REPLIES.gpuConflict);
  await destroy(new_contract);
  expect((await create(two.id)).body.success).toBe(true);
});

it("shows a stop after most of a minute, and stops a rental for good when its contract ends", async () => {
  const { clock, rent, show, setState } = await openSimulator({ quirks: { stopSeconds: 55 } });
  const id = await rent({ end_date: (clock.now().getTime() + HOUR) / SECOND });
  await setState(id, "stopped");
  clock.advance(50 * SECOND);
  expect(await show(id)).toMatchObject({ actual_status: "running", intended_status: "stopped" });
  clock.advance(10 * SECOND);
  expect((await show(id)).actual_status).toBe("exited");

  await setState(id, "running");
  clock.advance(HOUR);
  expect(await show(id)).toMatchObject({ actual_status: "exited", intended_status: "stopped" });
  expect((await setState(id, "running")).status).toBe(400);
});
