import { useQuery } from "@tanstack/react-query";
import { useRefreshOn, useRefreshOnChange } from "@/app/_lib/events";
import { api, queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { NumberField } from "@/app/ui/number-field";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { POLICY_WORDS, policySchema } from "@/server/store/shapes/policy";

export function useAutopilot(workload: string | undefined): ScalerStatus | undefined {
  useRefreshOn((event) => "workload" in event && event.workload === workload, trpc.scaler.get.queryFilter());
  useRefreshOnChange("scaler", trpc.scaler.get.queryFilter(), 2000);
  return useQuery(trpc.scaler.get.queryOptions({ workload: workload ?? "" }, { enabled: Boolean(workload) })).data;
}

export const hasNoWorker = ({ runningWorkers, bootingWorkers }: ScalerStatus) => runningWorkers + bootingWorkers === 0;

/** Switching the autopilot to auto spends money, so it takes a limit. */
export function useSwitchToAuto(status: ScalerStatus | undefined) {
  const saved = { maxInstances: status?.maxInstances ?? null, maxDph: status?.maxDph ?? null };
  const form = useEdits(saved, policySchema.shape, POLICY_WORDS);
  const limits = Object.values(form.values).filter((limit) => limit !== null);
  return {
    isReady: form.valid && limits.length > 0 && !limits.includes(0),
    fields: (
      <div className="grid grid-cols-2 gap-x-3 gap-y-1.5">
        <NumberField label="Most instances" {...form.bindNumber("maxInstances")} />
        <NumberField label="Spending limit ($/h)" {...form.bindNumber("maxDph")} />
        <p className="col-span-2 text-muted text-xs">
          Set at least one, above 0. It then rents and drains without asking, and stays on auto after this batch.
        </p>
      </div>
    ),
    async apply(workload: string) {
      await api.scaler.configure.mutate({ workload, mode: "auto", ...form.values });
      void queryClient.invalidateQueries(trpc.scaler.pathFilter());
    },
  };
}
