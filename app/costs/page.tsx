"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { useRefreshOn, useRefreshOnChange } from "@/app/_lib/events";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { ButtonLink } from "@/app/ui/button";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import { Outlook } from "./_components/outlook";
import { Report } from "./_components/report";

const PERIODS = ["7", "30", "90", "365"] as const;
const FILTERS = { days: parseAsStringLiteral(PERIODS).withDefault("7"), workload: parseAsString.withDefault("") };
/** A longer period costs the database more, and changes less. */
const REPORT_GAP_MS_PER_DAY = 1_000;
const DEMO_NOTE = "Simulated money, by UTC day. Boots are sped up and billing is not, so downloads dominate at first.";

export default function CostsPage() {
  const [{ days, workload }, setFilters] = useQueryStates(FILTERS);
  const { session } = useSession();
  const outlook = useQuery(trpc.costs.outlook.queryOptions());
  const report = useQuery(
    trpc.costs.report.queryOptions({ days, workload: workload || undefined }, { placeholderData: keepPreviousData }),
  );
  const saved = useWorkloads().data?.workloads ?? [];
  useRefreshOn(["settings"], trpc.costs.pathFilter());
  useRefreshOnChange("costs", trpc.costs.outlook.queryFilter());
  useRefreshOnChange("costs", trpc.costs.report.queryFilter(), REPORT_GAP_MS_PER_DAY * Number(days));
  // A deleted workload keeps its costs.
  const names = new Set([workload, ...[...saved, ...(report.data?.byWorkload ?? [])].map(({ name }) => name)]);

  return (
    <>
      <PageHeader
        title="Costs"
        description={session?.demo ? DEMO_NOTE : "What the managed instances cost, by UTC day."}
      />
      <QueryState query={outlook}>{(data) => <Outlook outlook={data} />}</QueryState>
      <div className="flex flex-wrap items-center gap-2">
        <Segmented
          label="Period"
          value={days}
          options={PERIODS.map((value) => ({ value, label: value === "365" ? "1 year" : `${value} days` }))}
          onChange={(value) => setFilters({ days: value })}
          className="max-md:w-full"
        />
        <Select
          aria-label="Workload"
          value={workload}
          options={[["", "All workloads"], ...[...names].flatMap((name) => name || []).sort()]}
          onChange={(workload) => setFilters({ workload })}
          className="w-44 max-md:grow"
        />
        <ButtonLink
          download
          icon={Download}
          className="ml-auto"
          href={`/api/costs.csv?${new URLSearchParams({ days, workload })}`}
        >
          Export CSV
        </ButtonLink>
      </div>
      <QueryState query={report}>{(data) => <Report report={data} />}</QueryState>
    </>
  );
}
