import { type Config, readConfig } from "../config";
import { messageOf, SetupError } from "../errors";
import { checkLegacyListener } from "./check-legacy";
import { type Check, checkDatabase, checkKey, checkOptions, checkPublicUrl } from "./checks";
import { columns, type OutputOptions, print } from "./output";

const MARKS = { ok: "ok", warning: "warn", failed: "FAIL" };

/** It rents nothing and changes no fleet. The exit code is 1 if any check failed. */
export async function doctor(options: OutputOptions): Promise<void> {
  const checks = await runChecks();
  const ok = checks.every((check) => check.status !== "failed");
  const rows = checks.flatMap(({ status, name, detail, fix }) => [
    [MARKS[status], name, detail],
    ...(fix ? [["", "", `→ ${fix}`]] : []),
  ]);
  print(options, { ok, checks }, columns(rows));
  process.exitCode = ok ? 0 : 1;
}

async function runChecks(): Promise<Check[]> {
  let config: Config;
  try {
    config = readConfig(process.env);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const fix = "Correct it in .env or the environment.";
    return messageOf(error)
      .split("\n")
      .map((detail) => ({ name: "Settings", status: "failed", detail, fix }));
  }
  const [key, database] = await Promise.all([checkKey(config), checkDatabase(config)]);
  database.checks.push(...(await checkLegacyListener(config)));
  return [...key, ...database.checks, ...(await checkPublicUrl(config, database.running)), ...checkOptions(config)];
}
