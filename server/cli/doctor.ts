import { queryOf } from "../core/workloads/query";
import type { Config } from "../lib/config";
import { messageOf, SetupError } from "../lib/errors";
import { startRecording } from "../vast/recording";
import { checkLegacyListener, checkSshLink } from "./check-workers";
import { type Check, checkDatabase, checkKey, checkOptions, checkPublicUrl } from "./checks";
import { allHeld, describeTrial, rentOnTrial } from "./doctor-rent";
import { columns, type OutputOptions, print, printable } from "./terminal/output";
import { askOnTerminal } from "./terminal/prompt";
import type { TrialReport } from "./trial/trial";
import { accessVast } from "./vast-access";
import { readConfig } from "./wiring/config";
import { redactorFor } from "./wiring/services";

const MARKS = { ok: "ok", warning: "warn", failed: "FAIL" };

interface DoctorOptions extends OutputOptions {
  code?: string;
  method?: string;
  record?: string;
  rent?: boolean;
  yes?: boolean;
  filter?: string;
  maxDollars: number;
}

const passed = (checks: Check[]) => checks.every((check) => check.status !== "failed");

/** Without `--rent` it rents nothing and changes no fleet. The exit code is 1 unless all is well. */
export async function doctor(options: DoctorOptions): Promise<void> {
  const { code, method, json, maxDollars, yes = false } = options;
  const query = queryOf(options.filter ?? "");
  const config = configOrChecks();
  if (Array.isArray(config)) {
    print(options, { ok: false, checks: config }, describeChecks(config));
    process.exitCode = 1;
    return;
  }
  const redact = redactorFor(config);
  const recording = options.record === undefined ? undefined : startRecording(options.record, redact);
  const access = accessVast(config, redact, recording?.fetch);

  // In turn, since a two-factor session is kept in the database, and the embedded one opens once at a time.
  const database = await checkDatabase(config);
  const ask = process.stdin.isTTY && !json ? askOnTerminal : undefined;
  const key = await checkKey(config, access, { code, method, ask });
  const workers = [...(await checkLegacyListener(config)), ...(await checkSshLink(config))];
  const publicUrl = await checkPublicUrl(config, database.running);
  const checks = [...key, ...database.checks, ...workers, ...publicUrl, ...checkOptions(config)];
  if (!json) print(options, {}, describeChecks(checks));

  let trial: TrialReport | undefined;
  if (options.rent && !passed(key)) console.error("Nothing is rented until the Vast key passes.");
  else if (options.rent) {
    const listener = !passed(publicUrl) ? "unreachable" : database.running ? "manager" : "nobody";
    trial = await rentOnTrial(config, access, { query, maxDollars, yes, listener });
  }
  const unsaved = recording?.finish(trial);
  if (recording)
    console.error(printable(unsaved ? `The recording is not whole: ${unsaved}` : `Recorded in ${options.record}`));

  const ok = passed(checks) && (!trial || allHeld(trial)) && !unsaved;
  if (json || trial) print(options, { ok, checks, trial }, trial ? ["", ...describeTrial(trial)] : []);
  process.exitCode = ok ? 0 : 1;
}

function configOrChecks(): Config | Check[] {
  try {
    return readConfig(process.env);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const fix = "Correct it in .env or the environment.";
    return messageOf(error)
      .split("\n")
      .map((detail) => ({ name: "Settings", status: "failed", detail, fix }));
  }
}

function describeChecks(checks: Check[]): string[] {
  return columns(
    checks.flatMap(({ status, name, detail, fix }) => [
      [MARKS[status], name, detail],
      ...(fix ? [["", "", `→ ${fix}`]] : []),
    ]),
  );
}
