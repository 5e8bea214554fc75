import { Option, program } from "commander";
import { POSTGRES_URL } from "../test/support/postgres";
import { benchBrowser } from "./browser";
import { bareTransactionsPerSecond, monitorPassMs } from "./in-process";
import { costOfWorkers } from "./links";
import { logIntake } from "./logs";
import { type DatabaseKind, startRig } from "./rig";
import { exitDelay, idleKilobytesPerMinute, pushDelay, reportsPerSecond, soak } from "./server";
import { claimsPerSecond } from "./tasks";

const FLEET = 1_000;
const MEASURES = ["reports", "push", "traffic", "exit", "logs", "pass", "soak", "browser", "tasks", "links"];

const { database, only, soakMinutes } = program
  .description("Measures the built manager on loopback. PostgreSQL is the server at TEST_DATABASE_URL.")
  .addOption(new Option("--database <kind...>").choices(["embedded", "postgres"]).default(["embedded", "postgres"]))
  .addOption(new Option("--only <measure...>").choices(MEASURES).default(MEASURES))
  .option("--soak-minutes <minutes>", "length of the memory soak", Number, 10)
  .parse()
  .opts<{ database: DatabaseKind[]; only: string[]; soakMinutes: number }>();

async function measure(name: string, title: string, take: () => Promise<unknown>) {
  if (only.includes(name)) console.log(`  ${title}: ${JSON.stringify(await take())}`);
}

async function measureRunningManager(kind: DatabaseKind) {
  const rig = await startRig(kind, FLEET);
  try {
    const firstBoot = await reportsPerSecond(rig, "first");
    await measure("reports", "state-changing reports a second", async () => ({
      firstBoot,
      restart: await reportsPerSecond(rig, "second"),
      bareTransactions: await bareTransactionsPerSecond(kind),
    }));
    const stopHeartbeats = rig.keepHeartbeats();
    await measure("traffic", "to an idle dashboard, a minute", () => idleKilobytesPerMinute(rig));
    await measure("push", "report to each of 100 dashboards, ms", () => pushDelay(rig));
    await measure("exit", "exit at Vast to the dashboard, ms", () => exitDelay(rig));
    stopHeartbeats();
    if (kind === "postgres") await measure("soak", "resident MB at each minute", () => soak(rig, soakMinutes));
    await measure("logs", "logs taken in", () => logIntake(rig));
    await measure("browser", "dashboard in Chromium", () => {
      const stopAgain = rig.keepHeartbeats();
      return benchBrowser(rig.manager).finally(stopAgain);
    });
    await measure("tasks", "claims a second", () =>
      claimsPerSecond(rig, only.includes("reports") ? "second" : "first"),
    );
  } finally {
    await rig.close();
  }
}

for (const kind of database) {
  if (kind === "postgres" && !POSTGRES_URL) {
    console.log("postgres: skipped, since TEST_DATABASE_URL is not set");
    continue;
  }
  console.log(`${kind}, ${FLEET} instances`);
  if (only.some((name) => name !== "pass" && name !== "links")) await measureRunningManager(kind);
  for (const link of ["ssh", "url"] as const) {
    await measure("links", `200 workers by ${link}`, () => costOfWorkers(kind, link));
  }
  await measure("pass", "monitor pass, ms", async () => ({
    at1000: await monitorPassMs(kind, FLEET),
    at10000: await monitorPassMs(kind, 10 * FLEET),
  }));
}
