import { type Config, readConfig } from "../config";
import { messageOf, SetupError } from "../errors";
import { checkLegacyListener } from "./check-legacy";
import { type Check, checkDatabase, checkKey, checkOptions, checkPublicUrl } from "./checks";
import { columns, type OutputOptions, print } from "./output";
import { askOnTerminal } from "./prompt";
import { accessVast } from "./vast-access";
import type { LoginOptions } from "./vast-login";

const MARKS = { ok: "ok", warning: "warn", failed: "FAIL" };

type DoctorOptions = OutputOptions & Pick<LoginOptions, "code" | "method">;

/** It rents nothing and changes no fleet. The exit code is 1 if any check failed. */
export async function doctor(options: DoctorOptions): Promise<void> {
  const checks = await runChecks(options);
  const ok = checks.every((check) => check.status !== "failed");
  const rows = checks.flatMap(({ status, name, detail, fix }) => [
    [MARKS[status], name, detail],
    ...(fix ? [["", "", `→ ${fix}`]] : []),
  ]);
  print(options, { ok, checks }, columns(rows));
  process.exitCode = ok ? 0 : 1;
}

async function runChecks({ code, method, json }: DoctorOptions): Promise<Check[]> {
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
  const ask = process.stdin.isTTY && !json ? askOnTerminal : undefined;
  // In turn, since a two-factor session is kept in the database, and the embedded one opens once at a time.
  const database = await checkDatabase(config);
  const key = await checkKey(config, accessVast(config), { code, method, ask });
  database.checks.push(...(await checkLegacyListener(config)));
  return [...key, ...database.checks, ...(await checkPublicUrl(config, database.running)), ...checkOptions(config)];
}
