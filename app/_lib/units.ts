import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { unitOf } from "@/server/features/workers/output/units";
import { useRefreshOn } from "./events";
import { trpc } from "./trpc";

export function useWorkloads() {
  useRefreshOn(["workload"], trpc.workloads.list.queryFilter());
  return useQuery(trpc.workloads.list.queryOptions());
}

export type UnitOf = (workload: string | null) => string;

/** Looks up what a workload produces, such as "proofs". */
export function useUnits(): UnitOf {
  const { data } = useWorkloads();
  return useCallback((workload) => unitOf(data?.workloads ?? [], workload), [data]);
}
