import { noise } from "../model/random";
import type { Rental } from "../model/rental";
import { jobId, type Prover, pipelines, proofKind } from "./cuzk-status";
import type { LogFiles } from "./log-files";

export const PARAMETERS_GB = 100;
const BENCHMARK_PROOFS = 12;

export type Phase = "fetch" | "benchmark" | "start";

/** Logs a start-up phase's advance from one share of its length to another. */
export function logPhase(logs: LogFiles, rental: Rental, phase: Phase, from: number, to: number): void {
  const { row, traits } = rental;
  const [begins, ends] = [from === 0, to === 1];
  if (phase === "fetch") {
    if (begins) logs.write("setup", `found ${row.num_gpus}x ${row.gpu_name}, driver ${row.driver_version}`);
    const fetched = `${(to * PARAMETERS_GB).toFixed(1)} of ${PARAMETERS_GB} GB`;
    if (!ends) logs.write("setup", `fetching proof parameters: ${fetched}`);
    else logs.write("setup", "proof parameters verified in /var/tmp/filecoin-proof-parameters");
  }
  if (phase === "benchmark") {
    if (begins) logs.write("benchdaemon", "cuzk_core::srs: loaded SRS circuit=porep-32g size=44GiB");
    for (let proof = Math.floor(from * BENCHMARK_PROOFS) + 1; proof <= to * BENCHMARK_PROOFS; proof++) {
      const seconds = (3600 / Math.max(traits.trueRate, 1)) * (0.95 + 0.1 * noise(rental.id, proof));
      logs.write("benchdaemon", `cuzk_core::engine: proof complete job=bench-${proof} kind=porep-c2`);
      logs.write("benchout", `[${proof}/${BENCHMARK_PROOFS}] porep-c2 in ${seconds.toFixed(1)}s`);
    }
    if (ends) logs.write("benchout", `throughput: ${traits.trueRate} proofs/hour`);
  }
  if (phase === "start") {
    if (begins) logs.write("setup", "starting cuzk and curio");
    if (ends) logs.write("cuzk", `cuzk_daemon: ready gpus=${row.num_gpus} status=127.0.0.1:9821`);
    if (ends) logs.write("curio", "harmonytask: accepting tasks PSProve, PoRep, UpdateProve");
  }
}

/** Logs the partitions and proofs that were finished between two moments. */
export function logWork(logs: LogFiles, before: Prover, after: Prover): void {
  const { id } = after;
  const doneBefore = new Map(
    pipelines(before).map(({ job, partitions }) => [job, partitions.filter(({ state }) => state === "done").length]),
  );
  for (const { job, partitions } of pipelines(after)) {
    if (job < Math.floor(before.completed)) continue;
    const name = jobId(id, job);
    for (const { index, state, synth_ms, gpu_ms } of partitions.slice(doneBefore.get(job) ?? 0)) {
      if (state !== "done") break;
      const timings = `synth_ms=${synth_ms} gpu_ms=${gpu_ms}`;
      logs.write("cuzk", `cuzk_core::pipeline: partition proved job=${name} partition=${index} ${timings}`);
    }
    if (job + 1 > after.completed) continue;
    const kind = proofKind(job);
    const task = `name=${kind === "porep-c2" ? "PSProve" : "UpdateProve"} id=${(id % 1000) * 10_000 + job}`;
    logs.write("cuzk", `cuzk_core::engine: proof complete job=${name} kind=${kind}`);
    if (noise(id + 3, job) < 0.1) logs.write("curio", "harmonydb: serialization conflict, retrying", "WARN");
    logs.write("curio", `harmonytask: task done ${task}`);
  }
}
