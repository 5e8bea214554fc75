import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startSimulator } from "../server/simulator";
import { startManager } from "../test/browser/support/manager";
import { createPostgresDatabase } from "../test/support/postgres";
import { runSshd } from "../test/support/sshd";
import { ratePerSecond, residentMb, spread } from "./figures";
import { bootReports, type DatabaseKind, sendReport } from "./rig";

const LINKS = 200;
const WARM_UP_MS = 30_000;
const WINDOW_MS = 60_000;
/** The worker script's pace. */
const EVERY_MS = { heartbeat: 5_000, pushLogs: 2_000 };
const INPUTS = { heartbeat: {}, pushLogs: { source: "run", text: "proved one partition in 12.3 s\n" } };

function cpuSeconds(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
  return (Number(user) + Number(system)) / Number(execFileSync("getconf", ["CLK_TCK"]));
}

/** What 200 workers cost the manager when they come by this way. With `ssh`, each has a session on a real sshd. */
export async function costOfWorkers(kind: DatabaseKind, link: "ssh" | "url") {
  const directory = await mkdtemp(join(tmpdir(), "vast-manager-"));
  const sshd = await runSshd(directory);
  const sim = await startSimulator({ machines: 0 });
  const database = kind === "postgres" ? await createPostgresDatabase() : undefined;
  const env = { WORKER_LINK: link, SSH_USER: sshd.env.SSH_USER, MONITOR_CRON: "*/5 * * * * *" };
  const manager = await startManager({ sim, env: { ...env, ...(database && { DATABASE_URL: database.url }) } });
  const { api } = manager;
  try {
    await api.settings.update.mutate({ maxInstances: LINKS, maxDph: 2 * LINKS });
    await api.workloads.save.mutate({ name: "prover", image: "example/prover:1" });
    const deploy = () => api.deploy.create.mutate({ offerId: sim.addOffer().id, workload: "prover" });
    await ratePerSecond(Array.from({ length: LINKS }), 32, deploy);
    const isRented = ({ sshKeys }: { sshKeys: string[] }) => link === "url" || sshKeys.length > 0;
    while (sim.rentals().filter(isRented).length < LINKS) await sleep(500);
    const rentals = sim.rentals();
    await writeFile(sshd.authorizedKeysFile, `${rentals[0]?.sshKeys[0]}\n`);
    const ports = { "22/tcp": [{ HostPort: String(sshd.port) }] };
    for (const { id } of rentals) sim.patch(id, { public_ipaddr: "127.0.0.1", ports });

    // As curl does, each call has a connection of its own.
    const report = ({ env }: (typeof rentals)[number], name: string, input: object) =>
      sendReport(`${env.VAST_MANAGER_URL}`, `${env.VAST_MANAGER_TOKEN}`, name, input, false);
    const hearAll = () =>
      ratePerSecond(rentals, 32, async (rental) => {
        while (!(await report(rental, "checkAddress", {}).catch(() => null))) await sleep(100);
      });
    await hearAll();
    for (const [name, input] of bootReports("first")) await ratePerSecond(rentals, 32, (r) => report(r, name, input));

    await manager.stop();
    await manager.start();
    const secondsToHearAll = Math.round((10 * LINKS) / (await hearAll())) / 10;

    let waits: number[] = [];
    let failed = 0;
    const timers = (["heartbeat", "pushLogs"] as const).map((name) => {
      const began = performance.now();
      let sent = 0;
      return setInterval(() => {
        // Timers run late, so the count is from the clock.
        while (sent < ((performance.now() - began) / EVERY_MS[name]) * LINKS) {
          const sentAt = performance.now();
          report(rentals[sent++ % LINKS] as (typeof rentals)[number], name, INPUTS[name]).then(
            () => waits.push(performance.now() - sentAt),
            () => failed++,
          );
        }
      }, 10);
    });
    await sleep(WARM_UP_MS);
    waits = [];
    const before = cpuSeconds(manager.pid());
    await sleep(WINDOW_MS);
    const cpuPercent = Math.round((100 * 1000 * (cpuSeconds(manager.pid()) - before)) / WINDOW_MS);
    timers.forEach(clearInterval);
    const calls = { perSecond: Math.round((1000 * waits.length) / WINDOW_MS), failed, ms: spread(waits) };
    return { residentMb: residentMb(manager.pid()), cpuPercent, secondsToHearAll, calls };
  } finally {
    await manager.close();
    await Promise.all([sim.close(), sshd.stop(), database?.drop()]);
    await rm(directory, { recursive: true });
  }
}
