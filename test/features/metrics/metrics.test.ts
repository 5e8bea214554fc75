import { expect, test } from "vitest";
import { HOUR } from "../../../server/lib/clock";
import { ERROR_REPLIES } from "../../../server/simulator";
import { appendEvent } from "../../../server/store/events/append";
import { MONITOR } from "../../../server/store/shapes/events";
import { ADMIN_TOKEN, startFleet } from "../../support/fleet";

const request = (fleet, token) =>
  fetch(`${fleet.url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });

async function scrape(fleet) {
  const text = await (await request(fleet, ADMIN_TOKEN)).text();
  const samples = text.matchAll(/^vast_manager_(.+) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

test("metrics need a person's token", async () => {
  const fleet = await startFleet();
  const worker = await fleet.rent();
  const replies = [await request(fleet), await request(fleet, worker.token), await request(fleet, ADMIN_TOKEN)];
  expect(replies.map(({ status }) => status)).toEqual([401, 403, 200]);
  expect(replies[2].headers.get("content-type")).toContain("text/plain; version=0.0.4");
});

test("they show the fleet by state, its spend and its rate, and drop what is gone", async () => {
  const fleet = await startFleet();
  const offer = { dph_base: 0.5, storage_cost: 0 };
  const workers = await fleet.runMany(2, { rate: 30, offer });
  await fleet.rent(offer);
  fleet.clock.advance(HOUR);
  await fleet.runJob("accrue costs");
  await fleet.api.mutate("tasks.submit", { workload: "render", tasks: [{ command: "a" }, { command: "b" }] });
  expect(await scrape(fleet)).toMatchObject({
    'tasks{workload="render",state="queued"}': 2,
    'instances{state="running"}': 2,
    'instances{state="loading"}': 1,
    'instances{state="stopped"}': 0,
    'rate_units_per_hour{workload="render"}': 60,
    spend_dollars_per_hour: 1.5,
    spent_today_dollars: 1,
  });

  for (const { id } of workers) await fleet.api.mutate("instances.kill", { id });
  const after = await scrape(fleet);
  expect(after).toMatchObject({ 'instances{state="running"}': 0, teardowns_pending: 2, spend_dollars_per_hour: 1.5 });
  expect(Object.keys(after).filter((name) => /^(rate|daily_budget)/.test(name))).toEqual([]);
});

test("they count Vast's calls and errors, and age the last sweep while it fails", async () => {
  const fleet = await startFleet();
  fleet.vast.faults.add({ operation: "list", times: Infinity, reply: ERROR_REPLIES.badGateway });
  await fleet.pass(100);
  const listed = (status) =>
    fleet.vast.calls.filter((call) => call.operation === "list" && call.status === status).length;
  expect(await scrape(fleet)).toMatchObject({
    'vast_calls_total{endpoint="list",outcome="ok"}': listed(200),
    'vast_calls_total{endpoint="list",outcome="unclear"}': listed(502),
    'vast_call_duration_seconds_count{endpoint="list"}': listed(200) + listed(502),
    last_sweep_age_seconds: 100,
    inventory_known: 0,
    'conditions{kind="vast_unreachable",severity="critical"}': 1,
  });
});

test("push delay runs from an event's time until it is handed over", async () => {
  const fleet = await startFleet();
  const { db, feed } = fleet.services;
  const twoSecondsAgo = { now: () => new Date(fleet.clock.now() - 2_000) };
  await appendEvent({ db, clock: twoSecondsAgo }, MONITOR, { type: "settings", changed: [], reason: "Late" });
  await feed.catchUp();
  expect(await scrape(fleet)).toMatchObject({ push_delay_seconds_sum: 2 });
});
