"use client";
import { parseAsString, useQueryStates } from "nuqs";
import type { Workload } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { ButtonLink } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { STARTERS } from "./_components/starters";
import { WorkloadEditor } from "./_components/workload-editor";
import { WorkloadList } from "./_components/workload-list";

export default function WorkloadsPage() {
  const query = useWorkloads();
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-3 md:gap-4">
      {!query.data && <PageHeader title="Workloads" />}
      <QueryState query={query}>{({ workloads }) => <View workloads={workloads} />}</QueryState>
    </div>
  );
}

function View({ workloads }: { workloads: Workload[] }) {
  const [params] = useQueryStates({ name: parseAsString, new: parseAsString });
  const starter = STARTERS.find(({ key }) => key === params.new);
  if (starter) return <WorkloadEditor key={starter.key} start={starter.workload} workloads={workloads} />;
  if (params.name === null) return <WorkloadList workloads={workloads} />;

  const stored = workloads.find(({ name }) => name.toLowerCase() === params.name?.toLowerCase());
  if (stored)
    return <WorkloadEditor key={`stored ${stored.name}`} start={stored} stored={stored} workloads={workloads} />;
  return (
    <>
      <PageHeader title="Workloads" />
      <EmptyState
        title={`There is no workload named “${params.name}”`}
        action={<ButtonLink href="/workloads">All workloads</ButtonLink>}
      />
    </>
  );
}
