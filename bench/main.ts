import { setTimeout as sleep } from "node:timers/promises";
import { Option, program } from "commander";
import { REAL_MARKET_MACHINES } from "../server/simulator/model/machines";
import { POSTGRES_URL } from "../test/support/postgres";
import { benchBrowser } from "./browser";
import { demoPeakMb } from "./demo";
import { readTimes } from "./growth";
import { bareTransactionsPerSecond, monitorPass } from "./in-process";
import { costOfWorkers } from "./links";
import { logIntake } from "./logs";
import { type DatabaseKind, openDashboards, type Rig, startBareServer, startRig, type Target } from "./rig";
import { exitDelay, idleKilobytesPerMinute, pushDelay, reportsPerSecond, soak, steadyCost } from "./server";
import { claimsPerSecond } from "./tasks";
import { keepWorking, SCRIPTS, WARM_UP_MS } from "./workers";

const FLEET = 1_000;
const DASHBOARDS = 100;
const UNDER_LOAD = ["steady", "push", "traffic", "exit", "soak", "browser"];
const ON_ONE_RIG = ["reports", ...UNDER_LOAD, "logs", "tasks"];
const MEASURES = ["floor", ...ON_ONE_RIG, "restless", "scaler", "links", "pass", "growth", "replicas", "demo"];

const { database, only, soakMinutes } = program
  .description("Measures the built manager on loopback. PostgreSQL is the server at TEST_DATABASE_URL.")
  .addOption(new Option("--database <kind...>").choices(["embedded", "postgres"]).default(["embedded", "postgres"]))
  .addOption(new Option("--only <measure...>").choices(MEASURES).default(MEASURES))
  .option("--soak-minutes <minutes>", "length of the memory soak", Number, 10)
  .parse()
  .opts<{ database: DatabaseKind[]; only: string[]; soakMinutes: number }>();

const isWanted = (...names: string[]) => names.some((name) => only.includes(name));

async function measure(name: string, title: string, take: () => Promise<unknown>) {
  if (isWanted(name)) console.log(`  ${title}: ${JSON.stringify(await take())}`);
}

async function using<Kind extends Target>(starting: Promise<Kind>, use: (target: Kind) => Promise<void>) {
  const target = await starting;
  await use(target).finally(target.close);
}

type Loaded = { load: ReturnType<typeof keepWorking>; sockets: Awaited<ReturnType<typeof openDashboards>> };

/** With every worker at work and every dashboard open. */
async function underLoad(target: Target, script: number, use: (loaded: Loaded) => Promise<void>) {
  const sockets = await openDashboards(target, DASHBOARDS);
  const load = keepWorking(target.workers, script, target.urls[0]);
  await sleep(WARM_UP_MS);
  await use({ load, sockets }).finally(() => {
    load.stop();
    for (const socket of sockets) socket.close();
  });
}

async function measureLoad(name: string, title: string, target: Target, script: number) {
  if (!isWanted(name)) return;
  await underLoad(target, script, async ({ load, sockets }) => {
    await measure(name, `${title}, steady state`, () => steadyCost(target, load));
    await measure(name, `${title}, report to each dashboard, ms`, () => pushDelay(target, sockets));
  });
}

const measureFloor = () =>
  using(startBareServer(FLEET), async (bare) => {
    await measure("floor", "reports a second", () => reportsPerSecond(bare, "first"));
    await measureLoad("floor", "present script", bare, SCRIPTS.present);
    if (isWanted("restless")) await measureLoad("floor", "script that never rests", bare, SCRIPTS.restless);
  });

const measureOneRig = (kind: DatabaseKind) =>
  using(startRig(kind, FLEET), async (rig) => {
    const firstBoot = await reportsPerSecond(rig, "first");
    await measure("reports", "state-changing reports a second", async () => ({
      firstBoot,
      restart: await reportsPerSecond(rig, "second"),
      bareTransactions: await bareTransactionsPerSecond(kind),
    }));
    if (isWanted(...UNDER_LOAD)) {
      await underLoad(rig, SCRIPTS.present, async ({ load, sockets }) => {
        await measure("steady", "steady state", () => steadyCost(rig, load));
        await measure("traffic", "to an idle dashboard, a minute", () => idleKilobytesPerMinute(rig));
        await measure("push", "report to each dashboard, ms", () => pushDelay(rig, sockets));
        await measure("exit", "exit at Vast to the dashboard, ms", () => exitDelay(rig));
        await measure("soak", "resident MB at each minute", () => soak(rig, sockets, soakMinutes));
        await measure("browser", "dashboard in Chromium", () => benchBrowser(rig.manager));
      });
    }
    await measure("logs", "logs taken in", () => logIntake(rig));
    await measure("tasks", "claims a second", () => claimsPerSecond(rig));
  });

/** On a rig of its own, since other measures leave workers stopped. */
const measureApart = (name: string, title: string, starting: Promise<Rig>, script = SCRIPTS.present) =>
  using(starting, async (rig) => {
    await reportsPerSecond(rig, "first");
    if (name === "scaler") await holdPresentRate(rig);
    await measureLoad(name, title, rig, script);
  });

/** Suggestions take a whole plan, and leave the fleet as it is. */
async function holdPresentRate({ manager: { api } }: Rig) {
  const { rate } = await api.instances.summary.query();
  await api.scaler.configure.mutate({ workload: "prover", mode: "suggest", targetRate: Math.round(0.92 * rate) });
}

if (isWanted("floor")) {
  console.log(`a bare server, ${FLEET} workers`);
  await measureFloor();
}
for (const kind of database) {
  if (kind === "postgres" && !POSTGRES_URL) {
    console.log("postgres: skipped, since TEST_DATABASE_URL is not set");
    continue;
  }
  console.log(`${kind}, ${FLEET} workers`);
  if (isWanted(...ON_ONE_RIG)) await measureOneRig(kind);
  if (isWanted("restless"))
    await measureApart("restless", "script that never rests", startRig(kind, FLEET), SCRIPTS.restless);
  if (isWanted("scaler"))
    await measureApart("scaler", "with the scaler", startRig(kind, FLEET, { machines: REAL_MARKET_MACHINES }));
  for (const link of ["ssh", "url"] as const) {
    await measure("links", `200 workers by ${link}`, () => costOfWorkers(kind, link));
  }
  await measure("pass", "monitor pass", async () => ({
    at1000: await monitorPass(kind, FLEET),
    at10000: await monitorPass(kind, 10 * FLEET),
  }));
  await measure("growth", "reads, ms", async () => ({
    at1000: await readTimes(kind, FLEET),
    at10000: await readTimes(kind, 10 * FLEET),
  }));
  if (kind === "embedded") await measure("demo", "the demo alone, peak MB", demoPeakMb);
  if (kind === "postgres" && isWanted("replicas")) {
    for (const size of [FLEET, 10 * FLEET]) {
      await measureApart("replicas", `${size} workers on two replicas`, startRig(kind, size, { replicas: 2 }));
    }
  }
}
