import { expect, test } from "vitest";
import { activeBans } from "../../../../server/core/market/bans";
import { PRESETS } from "../../../../server/core/workloads/presets";
import { queryOf } from "../../../../server/core/workloads/query";
import { getWorkload } from "../../../../server/core/workloads/workloads";
import { toCandidates } from "../../../../server/features/autopilot/scaler/candidates";
import { deliberate } from "../../../../server/features/autopilot/scaler/plan";
import { createRunner } from "../../../../server/features/autopilot/scaler/runner";
import { asWorker, shortlister } from "../../../../server/features/autopilot/scaler/shortlist";
import { readSituation } from "../../../../server/features/autopilot/scaler/situation";
import { DAY, HOUR, MINUTE, SECOND } from "../../../../server/lib/clock";
import { seededRandom } from "../../../../server/simulator/model/random";
import { brokenClauses } from "../../../../server/vast/filter/match";
import { parseRows } from "../../../../server/vast/narrow";
import { startFleet } from "../../../support/fleet";

// For Vast's pace, finer steps and more markets:
//   DAY_PACING=on DAY_STEP_SECONDS=120 DAY_SEEDS=21,22,23 npm run test:long
const STEP_MS = Number(process.env.DAY_STEP_SECONDS ?? 1_200) * SECOND;
const env = { VAST_PACING: process.env.DAY_PACING ?? "off" };
const SEEDS = (process.env.DAY_SEEDS ?? "1").split(",").map(Number);

const { filter, diskGb, dataGb, maxCostPerUnit } = PRESETS.cuzk.workload;
const WORKLOADS = [
  { name: "proofs", targetRate: 700, filter, diskGb, dataGb, maxCostPerUnit },
  { name: "render", targetRate: 400, filter: "num_gpus=1 reliability>0.95", diskGb: 40, dataGb: 5 },
  { name: "batch", targetRate: 600, filter: "gpu_ram>=24", diskGb: 100, dataGb: 30, minRate: 40 },
];
const OPERATORS_FILTERS = [
  "",
  "gpu_name=RTX_4090",
  "num_gpus>=2 inet_down>500",
  "gpu_ram>=40 dph<1.5",
  "geolocation=US reliability>0.98",
  'gpu_name="H100 SXM"',
  "num_gpus=1 cuda_vers>=13",
];
const BOOT_MS = 30 * MINUTE;
const TURNOVER = { everyMs: 20 * MINUTE, share: 0.04 };

/** How much dearer each rental ranks than the best offer, to the same planner when it sees the whole market. */
async function excessOf(fleet, situation, rentals) {
  const { workload } = situation;
  const query = queryOf(workload.filter);
  const banned = await activeBans(fleet.services);
  const rows = fleet.vast
    .vacancies(workload.diskGb)
    .filter((row) => row.verification === "verified" && row.disk_space >= workload.diskGb)
    .filter((row) => !banned.has(row.machine_id) && brokenClauses(query, row).length === 0);
  const candidates = toCandidates(
    parseRows(rows, workload.diskGb).map(({ offer }) => offer),
    situation,
  );
  const workers = [...situation.workers];
  return rentals.map((rental) => {
    const { openings } = deliberate({ ...situation, workers, candidates, room: { dph: 1_000, instances: 1 } });
    const [choice] = shortlister({ ...situation, candidates })(
      candidates.find(({ offerId }) => offerId === rental.offerId),
    );
    workers.push(asWorker(choice));
    const opening = openings.find(({ takers }) => takers.length > 0);
    return opening ? rental.dph / opening.ceiling(choice) - 1 : Number.POSITIVE_INFINITY;
  });
}

/** Takes each rental that has been up for long enough through its start-up, at its machine's true rate. */
async function finishBoots(fleet, booted) {
  for (const rental of fleet.vast.rentals()) {
    const isUp = rental.row.actual_status === "running" && rental.traits.defect !== "no_network";
    if (!isUp || booted.has(rental.id) || fleet.clock.now() - rental.createdAt < BOOT_MS) continue;
    booted.add(rental.id);
    const report = (name, input = {}) => fleet.as(rental.env.VAST_MANAGER_TOKEN).mutate(`instances.${name}`, input);
    await report("register");
    await report("paramsDone");
    if ((await report("benchDone", { rate: rental.traits.trueRate })).passed) await report("running");
  }
}

// It is long, so it runs on one of the two databases.
test.skipIf(process.env.TEST_DATABASE_URL).each(SEEDS)(
  "a day with three workloads, 30 lost workers and 40 searches stays within the quota and rents the best (market %i)",
  async (seed) => {
    const fleet = await startFleet({ simulator: { machines: undefined, seed, credit: 10_000 }, env, tickMs: STEP_MS });
    const { api, clock, vast, services } = fleet;
    const random = seededRandom(seed);
    // Workers send no heartbeats here.
    const deadlines = { loading: 3_600, running: 2 * 86_400, draining: 60 };
    clock.advance(DAY - (clock.now().getTime() % DAY));
    await fleet.tick();
    const runners = new Map();
    for (const { targetRate, ...workload } of WORKLOADS) {
      await api.mutate("workloads.save", { ...workload, image: "example/work:1", deadlines });
      await api.mutate("scaler.configure", { workload: workload.name, mode: "auto", targetRate });
      runners.set(workload.name, createRunner(services, workload.name));
    }
    const times = (count) => Array.from({ length: count }, () => random.between(2 * HOUR, DAY - 2 * HOUR));
    const due = { losses: times(30), searches: times(40) };
    const [booted, excess, rows] = [new Set(), [], { searches: 0 }];
    let calls = 0;
    const done = { losses: 0, searches: 0 };

    const midnight = clock.now();
    const elapsed = () => clock.now() - midnight;

    /** Returns whether it is still searching. */
    async function plan(name, run) {
      const situation = await readSituation(services, await getWorkload(services.db, name));
      await run();
      const { actions, obstacle } = (await api.query("scaler.get", { workload: name })).plan;
      const rentals = actions.filter(({ kind }) => kind === "rent");
      if (rentals.length > 0) excess.push(...(await excessOf(fleet, situation, rentals)));
      await fleet.monitor.act();
      return obstacle?.startsWith("Searching");
    }

    for (let turnovers = 0; elapsed() < DAY - 30 * MINUTE; ) {
      for (; turnovers < elapsed() / TURNOVER.everyMs; turnovers++) vast.turnOver(TURNOVER.share);
      await finishBoots(fleet, booted);
      for (; done.losses < due.losses.filter((at) => at <= elapsed()).length; done.losses++) {
        vast.exit(random.pick(vast.rentals().filter(({ id, containerIsUp }) => booted.has(id) && containerIsUp)).id);
      }
      for (; done.searches < due.searches.filter((at) => at <= elapsed()).length; done.searches++) {
        const before = vast.searchRows();
        const search = { workload: random.pick(WORKLOADS).name, filter: random.pick(OPERATORS_FILTERS), fresh: true };
        expect((await api.query("offers.search", search)).warnings).toEqual([]);
        rows.searches += vast.searchRows() - before;
      }
      const searching = new Map(runners);
      while (searching.size > 0) {
        for (const [name, run] of searching) if (!(await plan(name, run))) searching.delete(name);
        if (searching.size > 0) await fleet.tick();
      }
      await fleet.pass(STEP_MS / SECOND);
      calls += vast.calls.splice(0).filter(({ operation }) => operation === "search").length;
    }

    const nearBest = excess.filter((share) => share <= 0.03).length / excess.length;
    console.log({
      seed,
      rows: vast.searchRows(),
      ofThemSearches: rows.searches,
      calls,
      rentals: excess.length,
      nearBest,
    });
    expect(done).toEqual({ losses: 30, searches: 40 });
    expect(excess.length).toBeGreaterThan(50);
    expect((await fleet.status()).search.rowsUsed).toBe(vast.searchRows());
    expect(vast.searchRows()).toBeLessThanOrEqual(12_000);
    expect(nearBest).toBeGreaterThanOrEqual(0.95);
  },
  HOUR,
);
