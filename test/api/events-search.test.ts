import { expect, test } from "vitest";
import { appendEvents, MONITOR, SEARCHED_AT_ONCE } from "../../server/store";
import { eventLabel } from "../../server/store/shapes/event-labels";
import { startFleet } from "../support/fleet";

test("a search of the events finds what the pages show of them", async () => {
  const fleet = await startFleet();
  const [first, second] = await fleet.runMany(2);
  await fleet.api.mutate("instances.kill", { id: first.id });
  await fleet.api.mutate("hosts.ban", { machineId: 7001, reason: "100% slow" });
  await fleet.pass(10);
  await fleet.api.mutate("alerts.create", {
    name: "hook",
    kind: "webhook",
    url: fleet.url,
    secret: "a-long-enough-secret",
  });
  const labels = async (search) => (await fleet.events({ search })).map(eventLabel);

  for (const event of await fleet.events()) {
    expect(await fleet.events({ search: eventLabel(event) }), eventLabel(event)).toContainEqual(event);
  }
  expect(await labels("teardown CONFIRMED")).toEqual(["Teardown confirmed"]);
  expect(await labels("Params done")).toEqual(["Params done", "Params done"]);
  expect(await labels(`#${second.id} params done`)).toEqual(["Params done"]);
  expect(await labels("100%")).toEqual(["Machine 7001 banned"]);
  expect(await fleet.events({ search: `#${first.id}` })).toEqual(await fleet.events({ instanceId: first.id }));
  expect(await labels("#12")).toEqual([]);
});

test("a search of a long log finds each match once and in order, from either end", async () => {
  const fleet = await startFleet();
  const reasons = Array.from({ length: 2 * SEARCHED_AT_ONCE + 10 }, (_, index) => `needle ${index}`);
  await appendEvents(
    fleet.services,
    MONITOR,
    reasons.map((reason) => ({ type: "note", reason })),
  );
  const found = async (query) => (await fleet.events({ search: "needle", ...query })).map(({ reason }) => reason);

  for (const latest of [false, true]) expect(await found({ latest, limit: 10_000 })).toEqual(reasons);
  const limit = SEARCHED_AT_ONCE + 5;
  expect(await found({ limit })).toEqual(reasons.slice(0, limit));
  expect(await found({ limit, latest: true })).toEqual(reasons.slice(-limit));
  expect(await found({ search: "needle 0", latest: true })).toEqual(["needle 0"]);
});
