import { expect, test } from "vitest";
import { startFleet, WORKLOAD as workload } from "../../support/fleet";

test("a search estimates from this machine, else from like hardware", async () => {
  const fleet = await startFleet({ workload: { dataGb: 100 } });
  const { machineId } = await fleet.run({ rate: 50 });
  fleet.vast.addOffer({ machine_id: machineId, dph_total: 0.3, inet_down_cost: 0.01 });
  fleet.vast.addOffer({ dph_total: 0.4, inet_down: 100 });
  fleet.vast.addOffer({ dph_total: 0.5, gpu_name: "H100" });

  const { offers } = await fleet.api.query("offers.search", { workload });
  expect(offers.map((offer) => offer.estimate)).toMatchObject([
    { basis: "machine", rate: 50, downloadCost: 1, warnings: [] },
    { basis: "hardware", rate: 50, warnings: [expect.stringContaining("133 minutes")] },
    { basis: "unknown", rate: null, costPerUnit: null },
  ]);
});

test("a review gives the price and gate that the deploy then gets, and leaves out what is gone", async () => {
  const fleet = await startFleet({ workload: { maxCostPerUnit: 0.008 } });
  const { id } = fleet.vast.addOffer({ min_bid: 0.2 });
  const gone = fleet.vast.addOffer().id;
  fleet.vast.removeOffer(gone);
  const request = { workload, offerIds: [id, gone], interruptible: true };

  const low = await fleet.api.query("offers.review", { ...request, bid: 0.1, minRate: 7 });
  expect(low.offers).toMatchObject([{ estimate: { gate: 7, warnings: [expect.stringContaining("$0.200/h")] } }]);

  const { offers } = await fleet.api.query("offers.review", request);
  expect(offers).toMatchObject([{ id, bid: 0.22 }]);
  const deployed = await fleet.api.mutate("deploy.create", { workload, offerId: id, bid: offers[0].bid });
  expect(await fleet.instance(deployed.id)).toMatchObject({
    dphTotal: offers[0].dphTotal,
    minRate: offers[0].estimate.gate,
  });
});

test("a list of bans kills the workers on those machines alone, and can be lifted together", async () => {
  const fleet = await startFleet();
  const [doomed] = await fleet.runMany(2);
  const machines = [{ machineId: doomed.machineId, reason: "Slow" }, { machineId: 999_999 }];

  expect(await fleet.api.mutate("hosts.banMany", { machines, hours: 1 })).toEqual({ killed: [doomed.id] });
  expect((await fleet.states()).sort()).toEqual(["killed", "running"]);
  const expiresAt = new Date(fleet.clock.now().getTime() + 3_600_000).toISOString();
  expect((await fleet.api.query("hosts.bans")).bans).toMatchObject([{ expiresAt }, { expiresAt }]);

  await fleet.api.mutate("hosts.unbanMany", { machineIds: machines.map((machine) => machine.machineId) });
  expect((await fleet.api.query("hosts.bans")).bans).toEqual([]);
  expect(await fleet.events({ types: ["host"], search: "999999" })).toMatchObject([
    { action: "banned", actor: "operator:admin", reason: "Machine 999999 banned: Banned by admin" },
    { action: "unbanned" },
  ]);
});
