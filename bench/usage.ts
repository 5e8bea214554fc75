import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";

const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"]));

const statOf = (pid: number) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").map(Number) ?? [];

/** Of a process and its children, ended ones included. */
function cpuSeconds(pid: number): number {
  const ticks = statOf(pid).slice(11, 15);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  const own = ticks.reduce((sum, each) => sum + each) / TICKS_PER_SECOND;
  try {
    return children.reduce((sum, child) => sum + cpuSeconds(Number(child)), own);
  } catch {
    // A child has ended meanwhile, and its time has gone to its parent.
    return cpuSeconds(pid);
  }
}

/** The share of one core that each process takes over the next `ms`. */
export async function cpuPercents(pids: number[], ms: number): Promise<number[]> {
  const before = pids.map(cpuSeconds);
  await sleep(ms);
  return pids.map((pid, index) => Math.round((1000 * 1000 * (cpuSeconds(pid) - (before[index] ?? 0))) / ms) / 10);
}

export function residentMb(pid: number, which: "now" | "peak" = "now"): number {
  const field = which === "now" ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
  return Math.round(Number(field.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024);
}

/** The parent of all the processes of a PostgreSQL server, which must be on this machine. */
export async function postmasterOf(url: string): Promise<number> {
  const sql = postgres(url);
  const [backend] = await sql`select pg_backend_pid() as pid`;
  const parent = statOf(backend?.pid)[1] as number;
  await sql.end();
  return parent;
}
