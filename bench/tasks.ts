import { bootReports, report, type Worker } from "./calls";
import { ratePerSecond, spread } from "./figures";
import type { Rig } from "./rig";

const ROUNDS = 7;
const OUTPUT = btoa("frame rendered in 12.1 s\n");

/** In each round every worker reports a result and claims its next task, and the queue is filled up before. */
export async function claimsPerSecond({ manager: { api }, workers: all }: Rig) {
  const { instances } = await api.instances.list.query();
  const workers = all.filter(({ id }) => instances.some((row) => row.id === id && row.state === "running"));
  const bootId = "tasks";
  await ratePerSecond(workers, 32, async (worker) => {
    for (const [name, input] of bootReports(bootId)) await report(worker, name, input);
  });
  const held = new Map<Worker, object[]>();
  async function finishAndClaim(worker: Worker, base64: string) {
    const ended = { exitCode: 0, seconds: 1 };
    const results = (held.get(worker) ?? []).map((task) => ({ ...task, base64, ended }));
    const { start } = JSON.parse(await report(worker, "syncTasks", { bootId, held: results })).result.data;
    if (start.length !== 1) throw new Error(`A worker claimed ${start.length} tasks`);
    held.set(worker, [{ id: start[0].id, attempt: start[0].attempt }]);
  }

  let queued = 0;
  let slowestSubmitMs = 0;
  async function withQueueOf(length: number, base64 = "") {
    const rates = [];
    while (rates.length < ROUNDS) {
      const tasks = Array.from({ length: length - queued }, (_, index) => ({ command: `render --frame ${index}` }));
      const startedAt = performance.now();
      await api.tasks.submit.mutate({ workload: "prover", tasks });
      slowestSubmitMs = Math.max(slowestSubmitMs, Math.round(performance.now() - startedAt));
      rates.push(await ratePerSecond(workers, 32, (worker) => finishAndClaim(worker, base64)));
      queued = length - workers.length;
    }
    return spread(rates).median;
  }

  // Unreported, so that the short queue does not meet cold code.
  await withQueueOf(1_000);
  const at1000 = await withQueueOf(1_000);
  const at100000 = await withQueueOf(100_000);
  return { at1000, at100000, withOutput: await withQueueOf(100_000, OUTPUT), submitOf100000Ms: slowestSubmitMs };
}
