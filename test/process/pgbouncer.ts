import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../support/ports";
import { tempDirectory } from "../support/process";

const PGBOUNCER = "/usr/sbin/pgbouncer";
/** CI installs it, so there its absence is a failure. */
export const lacksPgBouncer = !existsSync(PGBOUNCER) && !process.env.REQUIRE_PGBOUNCER;

/** PgBouncer in front of a test database, with its defaults but for `settings`. Returns the URL that goes through it. */
export async function startPgBouncer(databaseUrl, settings = []) {
  const url = new URL(databaseUrl);
  const [directory, port] = [tempDirectory(), await freePort()];
  url.password ||= "unchecked";
  chmodSync(directory, 0o755);
  writeFileSync(join(directory, "users"), `"${url.username}" "${decodeURIComponent(url.password)}"\n`, { mode: 0o644 });
  const lines = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port || 5432}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    `auth_file = ${join(directory, "users")}`,
    ...settings,
  ];
  writeFileSync(join(directory, "ini"), lines.join("\n"), { mode: 0o644 });

  // It refuses to run as root.
  const child = spawn(PGBOUNCER, [...(process.getuid() === 0 ? ["-u", "nobody"] : []), join(directory, "ini")]);
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  await expect.poll(() => log).toContain("process up");
  url.host = `127.0.0.1:${port}`;
  return url.href;
}
