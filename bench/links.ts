import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startSimulator } from "../server/simulator";
import { startManager } from "../test/browser/support/manager";
import { createPostgresDatabase } from "../test/support/postgres";
import { runSshd } from "../test/support/sshd";
import { bootReports, sendReport, type Worker } from "./calls";
import { ratePerSecond } from "./figures";
import type { DatabaseKind } from "./rig";
import { cpuPercents, residentMb } from "./usage";
import { keepWorking, WARM_UP_MS } from "./workers";

const LINKS = 200;
const WINDOW_MS = 60_000;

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

    const workers = rentals.map(({ id, env }) => ({
      ...{ id, vastId: id },
      ...{ url: `${env.VAST_MANAGER_URL}`, token: `${env.VAST_MANAGER_TOKEN}` },
    }));
    const report = (worker: Worker, name: string, input: object) => sendReport(worker, name, input, { agent: false });
    const hearAll = () =>
      ratePerSecond(workers, 32, async (worker) => {
        while (!(await report(worker, "checkAddress", {}).catch(() => null))) await sleep(100);
      });
    await hearAll();
    for (const [name, input] of bootReports("first")) await ratePerSecond(workers, 32, (w) => report(w, name, input));

    await manager.stop();
    await manager.start();
    const secondsToHearAll = Math.round((10 * LINKS) / (await hearAll())) / 10;

    const load = keepWorking(workers);
    await sleep(WARM_UP_MS);
    load.takeTally();
    const pid = manager.pid() as number;
    const [cpuPercent] = await cpuPercents([pid], WINDOW_MS);
    const calls = load.takeTally();
    load.stop();
    return { residentMb: residentMb(pid), cpuPercent, secondsToHearAll, calls };
  } finally {
    await manager.close();
    await Promise.all([sim.close(), sshd.stop(), database?.drop()]);
    await rm(directory, { recursive: true });
  }
}
