"use client";
import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Bot } from "lucide-react";
import { useQueryState } from "nuqs";
import { useChosenWorkload } from "@/app/_lib/chosen-workload";
import { useRefreshOn, useRefreshOnChange } from "@/app/_lib/events";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Select } from "@/app/ui/select";
import { Conversation } from "./_components/conversation";
import { Decisions } from "./_components/decisions";
import { HistoryChart } from "./_components/history-chart";
import { Overview } from "./_components/overview";
import { Plan } from "./_components/plan";
import { PolicyForm } from "./_components/policy-form";

export default function AutopilotPage() {
  const [chosen, choose] = useQueryState("workload");
  const list = useQuery(trpc.scaler.list.queryOptions());
  useRefreshOn(["scaler", "workload"], trpc.scaler.list.queryFilter());
  const all = list.data ?? [];
  const activeFirst = all.toSorted((a, b) => Number(a.mode === "off") - Number(b.mode === "off"));
  const named = activeFirst.map(({ workload }) => ({ name: workload }));
  const { workload: shown, missing } = useChosenWorkload(named, chosen);

  return (
    <>
      <PageHeader
        title="Autopilot"
        description="Holds a target rate, or works through tasks, on the cheapest machines that can."
        actions={
          all.length > 0 && (
            <Select
              aria-label="Workload"
              value={shown?.name ?? ""}
              options={[
                ...(shown ? [] : [["", "Choose a workload"] as const]),
                ...all.map(({ workload, mode }) => [workload, `${workload} (${mode})`] as const),
              ]}
              onChange={choose}
              className="w-56"
            />
          )
        }
      />
      <QueryState query={list}>
        {() =>
          shown ? (
            <WorkloadAutopilot key={shown.name} workload={shown.name} onChange={() => choose(shown.name)} />
          ) : missing && all.length > 0 ? (
            <Card>
              <EmptyState icon={Bot} title={`There is no workload ${missing}`}>
                Choose another above.
              </EmptyState>
            </Card>
          ) : (
            <Card>
              <EmptyState
                icon={Bot}
                title="No workloads yet"
                action={<ButtonLink href="/workloads">Add a workload</ButtonLink>}
              >
                The autopilot scales one workload at a time.
              </EmptyState>
            </Card>
          )
        }
      </QueryState>
    </>
  );
}

function WorkloadAutopilot({ workload, onChange }: { workload: string; onChange: () => void }) {
  const query = useQuery(trpc.scaler.get.queryOptions({ workload }));
  useRefreshOn((event) => "workload" in event && event.workload === workload, trpc.scaler.get.queryFilter());
  useRefreshOnChange("scaler", trpc.scaler.get.queryFilter());
  const { seesAll } = useSession();
  return (
    <QueryState query={query}>
      {(status) => (
        <>
          <Overview status={status} />
          <div className="grid gap-4 lg:grid-cols-[minmax(0,1fr)_22rem]">
            <div className="flex min-w-0 flex-col gap-4">
              <Plan status={status} />
              <HistoryChart workload={workload} unit={status.unit} forTasks={status.demand.source === "tasks"} />
            </div>
            <PolicyForm status={status} onSaved={onChange} />
          </div>
          <div className={clsx("grid gap-4", seesAll && "lg:grid-cols-2")}>
            <Decisions workload={workload} />
            {seesAll && <Conversation />}
          </div>
        </>
      )}
    </QueryState>
  );
}
