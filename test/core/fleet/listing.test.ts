import { expect, test } from "vitest";
import { DAY } from "../../../server/lib/clock";
import { order, quickFleet } from "./support";

test("the summary counts all that may bill, and the rate of what runs", async () => {
  const fleet = await quickFleet();
  const offer = { dph_total: 0.5 };
  await fleet.run({ offer, rate: 50 });
  await order(fleet, "kill", await fleet.run({ offer }));
  await fleet.rent(offer);
  await order(fleet, "kill", await fleet.run({ offer }));
  await fleet.request(offer);
  fleet.vast.addRental();

  expect(await fleet.api.query("instances.summary")).toMatchObject({
    counts: { requested: 1, loading: 1, running: 1, killed: 2 },
    pendingTeardowns: 1,
    dphTotal: 2,
    rate: 50,
    costPerUnit: 0.04,
  });
});

test("a killed instance is listed for a day, and for as long as it may bill", async () => {
  const fleet = await quickFleet();
  const [destroyed, billing] = await fleet.runMany(2);
  await order(fleet, "kill", destroyed);
  await fleet.tick();
  await order(fleet, "kill", billing);
  expect(await fleet.states()).toHaveLength(2);

  fleet.clock.advance(DAY + 1);

  const { seq, instances } = await fleet.api.query("instances.list");
  expect(instances).toMatchObject([{ id: billing.id, teardown: "pending" }]);
  expect(seq).toBe((await fleet.events()).at(-1).seq);
});

test("an order for an unknown instance is NOT_FOUND, and one that its state rules out is a CONFLICT", async () => {
  const fleet = await quickFleet();
  const killed = await fleet.run();
  await order(fleet, "kill", killed);
  const requested = { id: await fleet.request() };

  for (const verb of ["kill", "stop", "start", "drain"]) {
    await expect(order(fleet, verb, { id: 99 })).rejects.toMatchObject({ code: "NOT_FOUND" });
  }
  for (const [verb, instance] of [
    ["stop", killed],
    ["start", killed],
    ["drain", killed],
    ["stop", requested],
    ["drain", requested],
  ]) {
    await expect(order(fleet, verb, instance)).rejects.toMatchObject({ code: "CONFLICT" });
  }
  const events = await fleet.events();
  expect(await order(fleet, "kill", killed)).toMatchObject({ state: "killed" });
  expect(await fleet.events()).toEqual(events);
});
