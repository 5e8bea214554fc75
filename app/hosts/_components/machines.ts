import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { type Outputs, trpc } from "@/app/_lib/trpc";

export type HostResult = Outputs["hosts"]["results"]["results"][number];
export const RESULTS_SHOWN = 10_000;

/** Benchmarks and failures, newest first. */
export function useHostResults(machineId?: number) {
  const input = { machineId, limit: RESULTS_SHOWN };
  useRefreshOn(
    (event) => event.type === "host" || (event.type === "transition" && ["bench_done", "killed"].includes(event.to)),
    trpc.hosts.results.queryFilter(input),
  );
  return useQuery(trpc.hosts.results.queryOptions(input));
}

export interface Machine {
  machineId: number;
  latest: HostResult;
  benchmarks: HostResult[];
  failures: HostResult[];
}

export function byMachine(results: HostResult[]): Machine[] {
  const machines = new Map<number, Machine>();
  for (const result of results) {
    const { machineId } = result;
    const machine = machines.get(machineId) ?? { machineId, latest: result, benchmarks: [], failures: [] };
    if (result.rate !== null) machine.benchmarks.push(result);
    if (result.failure !== null) machine.failures.push(result);
    machines.set(machineId, machine);
  }
  return [...machines.values()];
}

/** Every word of the search is somewhere in the fields. */
export function matches(search: string, ...fields: (string | number | null | undefined)[]): boolean {
  const text = fields.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
