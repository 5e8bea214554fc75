import { z } from "zod";
import { Refusal } from "../../../lib/errors";
import { describeIssues } from "../../../lib/inputs";
import { storable } from "../../../lib/text";

const MAX_ENTRIES = 20_000;

export interface ExportFile {
  name: string;
  text: string;
}

export interface Skipped {
  file: string;
  /** Counted from 1. */
  entry: number;
  reason: string;
}

export type Entry<Fields> = Fields & Omit<Skipped, "reason">;

const figure = z
  .union([z.number(), z.string().regex(/^\s*\d+(\.\d+)?\s*$/, "must be a number")], "must be a number")
  .transform(Number);
const count = (max: number) => figure.pipe(z.number().int().min(1).max(max));
const machineId = count(Number.MAX_SAFE_INTEGER);
const rate = figure.pipe(z.number().min(0).max(1e15));
const text = (max: number) => z.string().transform((given) => storable(given.trim(), max));

const TIME_FORMAT = "must be a time such as 2026-03-01T12:00:00Z";
/** SQLite writes UTC with a space and no zone. */
const time = z
  .string(TIME_FORMAT)
  .transform((given) =>
    given
      .trim()
      .replace(" ", "T")
      .replace(/([+-]\d\d)(\d\d)$/, "$1:$2"),
  )
  .pipe(z.iso.datetime({ local: true, offset: true, error: TIME_FORMAT }))
  .transform((given) => new Date(/Z|[+-]\d\d:\d\d$/.test(given) ? given : `${given}Z`))
  .refine((date) => date.getTime() >= 0, TIME_FORMAT);

/** A ban holds without its reason or date. */
const badHost = z.object({ machine_id: machineId, reason: text(500).catch(""), added_at: time.nullable().catch(null) });
const benchmark = z.object({
  machine_id: machineId,
  gpu_name: text(256).pipe(z.string().min(1)),
  num_gpus: count(1024),
  bench_rate: rate,
  measured_at: time,
});
const worker = z.object({
  uuid: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\w-]{1,64}$/, "must be a uuid"),
  label: text(256),
  // Well short of the column's end, so that later workers can still count on from it.
  runner_id: count(1e9),
  state: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["registered", "params_done", "bench_done", "running", "killed"])),
  min_rate: rate.nullish(),
  bench_rate: rate.nullish(),
});

export type BadHostEntry = Entry<z.infer<typeof badHost>>;
export type BenchmarkEntry = Entry<z.infer<typeof benchmark>>;
export type WorkerEntry = Entry<z.infer<typeof worker>>;

function entriesOf({ name, text }: ExportFile): unknown[] {
  let json: unknown;
  try {
    json = JSON.parse(text.trim());
  } catch (error) {
    throw new Refusal("BAD_REQUEST", `${name} is not JSON: ${(error as Error).message}`);
  }
  // Go writes an empty list as null.
  if (json === null) return [];
  if (!Array.isArray(json))
    throw new Refusal("BAD_REQUEST", `${name} must hold a JSON list, as the Go manager sends it`);
  if (json.length > MAX_ENTRIES) throw new Refusal("BAD_REQUEST", `${name} has over ${MAX_ENTRIES} entries`);
  return json;
}

/** Tells the three exports apart by their fields. One bad entry spoils no other. */
export function readExports(files: ExportFile[]) {
  const badHosts: BadHostEntry[] = [];
  const benchmarks: BenchmarkEntry[] = [];
  const workers: WorkerEntry[] = [];
  const skipped: Skipped[] = [];

  for (const file of files) {
    const entries = entriesOf(file);
    const has = (...fields: string[]) => entries.some((entry) => fields.some((field) => field in Object(entry)));
    function readInto<Fields>(list: Entry<Fields>[], schema: z.ZodType<Fields>) {
      for (const [index, given] of entries.entries()) {
        const place = { file: file.name, entry: index + 1 };
        const parsed = schema.safeParse(given);
        if (parsed.success) list.push({ ...parsed.data, ...place });
        else skipped.push({ ...place, reason: describeIssues(parsed.error) });
      }
    }
    if (has("uuid", "runner_id")) readInto(workers, worker);
    else if (has("gpu_name", "bench_rate")) readInto(benchmarks, benchmark);
    else if (has("reason", "added_at")) readInto(badHosts, badHost);
    else if (entries.length > 0) {
      throw new Refusal("BAD_REQUEST", `${file.name} is not an export of /bad-host, /api/host-perf or /status`);
    }
  }
  return { badHosts, benchmarks, workers, skipped };
}
