import { expect, test, vi } from "vitest";
import { vastSlots } from "../../../server/store/schema";
import { startFleet, WORKLOAD } from "../../support/fleet";

test("a script can deploy 1,000 instances in a burst, on a few of Vast's searches", async () => {
  const fleet = await startFleet({ env: { VAST_PACING: "on" } });
  const offers = Array.from({ length: 1_000 }, () => fleet.vast.addOffer({ dph_total: 0.5 }));
  // Vast's pace makes deploys wait for the search before theirs; here the first is held until all are waiting.
  const quote = vi.spyOn(fleet.services.market, "quote");
  const allWaiting = vi.waitUntil(() => quote.mock.calls.length === offers.length, { timeout: 100_000 });
  // Held before its turn, not at Vast, where the call would time out on a slow machine.
  await fleet.services.db
    .insert(vastSlots)
    .values({ endpoint: "search", nextAt: fleet.clock.now().getTime() + 60_000 });
  vi.spyOn(fleet.clock, "sleep").mockReturnValue(allWaiting);
  await Promise.all(offers.map(({ id }) => fleet.api.mutate("deploy.create", { offerId: id, workload: WORKLOAD })));
  expect(await fleet.api.query("instances.summary")).toMatchObject({ counts: { requested: 1_000 }, dphTotal: 500 });
  expect(fleet.vast.calls.filter((call) => call.operation === "search").length).toBeLessThanOrEqual(17);
});
