import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { useInstances } from "@/app/_lib/live";
import { type Outputs, trpc } from "@/app/_lib/trpc";

export type Rollout = Outputs["workloads"]["rollouts"]["rollouts"][number];

/** Once on a page, however many workloads it shows. */
export function useRolloutsKeptFresh() {
  useRefreshOn(["rollout", "workload", "condition", "transition", "note"], trpc.workloads.rollouts.queryFilter());
}

/** The workload's latest, or null if it has had none. Undefined until that is known. */
export function useRollout(name: string): Rollout | null | undefined {
  const { data } = useQuery(trpc.workloads.rollouts.queryOptions());
  return data && (data.rollouts.find(({ workload }) => workload === name) ?? null);
}

export const useLiveInstancesOf = (name: string) =>
  (useInstances() ?? []).filter(({ workload, state }) => workload === name && state !== "killed");

/** `against` sets each beside that one, in place of the one that it was edited from. */
export function useRevisions(name: string, against?: number) {
  useRefreshOn(["workload"], trpc.workloads.revisions.queryFilter({ name }));
  return useQuery(trpc.workloads.revisions.queryOptions({ name, against }));
}
