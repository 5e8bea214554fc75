import { drizzle as drizzleEmbedded } from "drizzle-orm/pglite";
import { drizzle as drizzlePostgres } from "drizzle-orm/postgres-js";
import { callerOfToken } from "../../server/api/auth/callers";
import { readConfig } from "../../server/cli/wiring/config";
import { MONITOR_HOOKS } from "../../server/cli/wiring/hooks";
import { createServices } from "../../server/cli/wiring/services";
import { register } from "../../server/core/fleet/reports";
import { createMonitor } from "../../server/core/monitor/monitor";
import { saveWorkload } from "../../server/core/workloads/save";
import { accrueCosts } from "../../server/features/costs/accrue";
import { advanceRollouts } from "../../server/features/rollouts/feature";
import { takeHeartbeat } from "../../server/features/workers/heartbeat";
import { jobFor } from "../../server/features/workers/job";
import { SECOND } from "../../server/lib/clock";
import { Refusal } from "../../server/lib/errors";
import { createSimulator } from "../../server/simulator";
import { getInstance } from "../../server/store/instances";
import { updateSettings } from "../../server/store/settings";
import { VastError } from "../../server/vast/errors";
import { virtualClock } from "../support/clock";
import { BROKEN_IMAGE } from "./changes";
import { createJobs, expectLimitsKept } from "./work";

export const OPERATOR = { kind: "operator", name: "model" };
export const GRACE_SECONDS = 60;
export const TICK_SECONDS = 20;
export const NEVER = 30 * 86_400;

class Crash extends Error {}

/** A manager, a simulated Vast, and the truth about both, on virtual time. The manager can die between any two steps. */
export async function createWorld(database, { caps, quirks, bootSeconds, idleMinutes, script }) {
  const clock = virtualClock();
  const vast = createSimulator({ clock, machines: 0, quirks: { ...quirks, brokenImages: [BROKEN_IMAGE] } });
  const config = readConfig({
    VAST_API_KEY: vast.apiKey,
    VAST_URL: vast.url,
    VAST_PACING: "off",
    PUBLIC_URL: "http://127.0.0.1",
    LOG_LEVEL: "silent",
  });
  let life;
  let listed = { at: 0, ids: [] };

  async function noteListing(reply) {
    const { instances } = await reply.json().catch(() => ({}));
    if (reply.ok && instances) listed = { at: clock.now().getTime(), ids: instances.map(({ id }) => id) };
  }
  /** The list was read just now, and showed every idle rental up. */
  const sawEverything = () =>
    listed.at === clock.now().getTime() &&
    world
      .ours()
      .every(
        (rental) => !world.jobs.of(rental).lapse || (listed.ids.includes(rental.id) && rental.status === "running"),
      );

  /** Each query and each half of a Vast call is a step. Once the steps run out, this process does nothing more. */
  async function boot() {
    const own = { stepsLeft: Number.POSITIVE_INFINITY, downSeconds: 0, death: new AbortController() };
    function step() {
      if (own.stepsLeft-- > 0) return;
      own.death.abort();
      throw new Crash();
    }
    const drizzle = database.kind === "embedded" ? drizzleEmbedded : drizzlePostgres;
    const db = drizzle({ client: database.db.$client, casing: "snake_case", logger: { logQuery: step } });
    async function fetch(url, init) {
      step();
      try {
        const reply = await vast.fetch(url, init);
        if (url.pathname === "/api/v1/instances/") await noteListing(reply.clone());
        return reply;
      } finally {
        if (init.method === "PUT") world.notePurchase(url, init);
        step();
      }
    }
    const mortal = { ...database, db, listen: async () => {} };
    own.services = await createServices({ config, database: mortal, clock, fetch, signal: own.death.signal });
    // Its timer runs on real time, which would make a run unrepeatable.
    await own.services.feed.stop();
    own.monitor = await createMonitor(own.services, MONITOR_HOOKS, TICK_SECONDS * SECOND);
    life = own;
  }

  const world = {
    clock,
    vast,
    caps,
    bootSeconds,
    /** Outside the manager's life, for looking at what it stored. */
    db: database.db,
    foreign: new Set(),
    /** Rentals that really died, and labels or machines that the operator ordered gone. */
    sick: new Set(),
    silent: new Set(),
    condemnedLabels: new Set(),
    bannedMachines: new Set(),
    blipped: new Set(),
    /** Rentals whose `failed` was answered. */
    gaveUp: new Set(),
    /** From when to when the manager was down, in Unix milliseconds. */
    outages: [],
    /** What our rentals were committed to just after each create or start. */
    purchases: [],
    edits: 0,
    pinnedAt: new Map(),
    listHasLied: false,
    jobs: createJobs(vast, clock),
    hasLimits: idleMinutes !== null,
    hasDollarLimits: false,
    /** When the manager last could not see the whole fleet, and when it last held its kills. */
    disturbedAt: 0,
    heldAt: 0,

    ours: () => vast.rentals().filter((rental) => !world.foreign.has(rental.id)),

    notePurchase(url, init) {
      if (!url.pathname.includes("/asks/") && JSON.parse(init.body ?? "{}").state !== "running") return;
      const dphOf = ({ row, storageDph }) => storageDph + (row.intended_status === "running" ? row.dph_base : 0);
      world.purchases.push(world.ours().map((rental) => ({ id: rental.id, dph: dphOf(rental) })));
    },

    /** Runs something in the manager. A refusal or a crash is an ordinary outcome; any other error is a defect. */
    async attempt(work) {
      const result = await work(life.services, life.monitor).catch((error) => {
        if (!(life.death.signal.aborted || error instanceof Refusal || error instanceof VastError)) throw error;
      });
      if (!life.death.signal.aborted) return result;
      await life.monitor.idle();
      world.outages.push([clock.now().getTime(), clock.now().getTime() + life.downSeconds * SECOND]);
      clock.advance(life.downSeconds * SECOND);
      world.disturbedAt = clock.now().getTime();
      await boot();
      // The new process looks at the fleet before any worker has reconnected.
      await life.monitor.tick();
    },

    crashAfter(steps, downSeconds) {
      Object.assign(life, { stepsLeft: steps, downSeconds });
    },

    asWorker: (rental, report) =>
      world.attempt(async (services) => {
        const caller = await callerOfToken(services, rental.env.VAST_MANAGER_TOKEN);
        return caller && report(services, caller.instance);
      }),

    async register(services, instance, rental) {
      await register(services, instance, `boot-${rental.boots}-${world.jobs.of(rental).done}`, script);
      if (world.edits > 0) await jobFor(services, await getInstance(services.db, instance.id));
    },

    isWorking: (rental) => rental.status === "running" && !world.sick.has(rental.id),

    async tick(seconds = TICK_SECONDS) {
      clock.advance(seconds * SECOND);
      for (const rental of world.ours().filter(world.isWorking)) {
        const beat = { ...world.jobs.beat(rental), script };
        const reply = await world.asWorker(rental, (services, instance) => takeHeartbeat(services, instance, beat));
        const [command] = reply?.commands ?? [];
        if (command?.name !== "update") continue;
        world.jobs.of(rental).done = command.id;
        await world.asWorker(rental, (services, instance) => world.register(services, instance, rental));
      }
      await world.attempt(async (services, monitor) => {
        // Together, as in the running product, so that a sweep can overlap a create or a destroy.
        await Promise.all([monitor.act(), monitor.tick(), world.edits > 0 && advanceRollouts(services)]);
        await monitor.act();
        if (world.hasDollarLimits) await accrueCosts(services);
      });
      if (!sawEverything()) world.disturbedAt = clock.now().getTime();
      await expectLimitsKept(world, GRACE_SECONDS);
    },
  };

  await boot();
  await updateSettings(life.services, OPERATOR, { ...caps, graceSeconds: GRACE_SECONDS });
  const deadlines = {
    loading: bootSeconds,
    registered: bootSeconds,
    params_done: bootSeconds,
    bench_done: bootSeconds,
    running: 120,
  };
  await saveWorkload(life.services, OPERATOR, {
    name: "job",
    image: "example/job",
    minRate: 10,
    deadlines,
    limits: { idleMinutes },
  });
  return world;
}
