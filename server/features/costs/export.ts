import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { stringify } from "csv-stringify";
import { eachDay } from "../../lib/days";
import type { Db } from "../../store";
import { costs } from "../../store/schema";
import { AMOUNTS } from "./ledger";
import { inPeriod, type Period } from "./period";

const COLUMNS = {
  day: costs.day,
  instance_id: costs.instanceId,
  vast_id: costs.vastId,
  machine_id: costs.machineId,
  workload: costs.workload,
  gpu_name: costs.gpuName,
  num_gpus: costs.numGpus,
  total_usd: AMOUNTS.total,
  compute_usd: AMOUNTS.compute,
  disk_usd: AMOUNTS.disk,
  bandwidth_usd: AMOUNTS.bandwidth,
  stopped_disk_usd: AMOUNTS.stoppedDisks,
  working_hours: AMOUNTS.workingHours,
  units: AMOUNTS.units,
  loss: costs.loss,
  settled: costs.settled,
  idle_usd: AMOUNTS.idle,
  estimated_units: AMOUNTS.estimatedUnits,
};

/** The ledger as CSV, a line for each instance and day. */
export function exportCosts(db: Db, period: Period, destination: Writable): Promise<void> {
  const csv = stringify({
    header: true,
    columns: Object.keys(COLUMNS),
    bom: true,
    // A host names its own GPUs, and a spreadsheet would run `=...`. Quotes keep a `;` from starting a cell.
    escape_formulas: true,
    quoted_match: /[;\t\r]/,
    cast: {
      number: (value) => ({ value: String(Number(value.toFixed(6))), escape_formulas: false }),
      boolean: String,
    },
  });
  return pipeline(entries(db, period), csv, destination);
}

async function* entries(db: Db, period: Period) {
  for (const day of eachDay(period)) {
    yield* await db
      .select(COLUMNS)
      .from(costs)
      .where(inPeriod({ ...period, from: day, to: day }))
      .groupBy(costs.day, costs.instanceId)
      .orderBy(costs.instanceId);
    await yieldToOthers();
  }
}
