"use client";
import { parseAsString, useQueryState } from "nuqs";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { ButtonLink } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { STARTERS } from "./_components/starters";
import { useNamedWorkload } from "./_components/use-named-workload";
import { useRolloutsKeptFresh } from "./_components/use-rollout";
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
  const [starterKey] = useQueryState("new", parseAsString);
  const { name, stored, key } = useNamedWorkload(workloads);
  useRolloutsKeptFresh();
  const { isLimited } = useSession();
  const starter = !isLimited && STARTERS.find((each) => each.key === starterKey);
  if (starter) return <WorkloadEditor key={starter.key} start={starter.workload} workloads={workloads} />;
  if (name === null) return <WorkloadList workloads={workloads} />;

  if (stored) return <WorkloadEditor key={key} start={stored} stored={stored} workloads={workloads} />;
  return (
    <>
      <PageHeader title="Workloads" />
      <EmptyState
        title={`There is no workload named “${name}”`}
        action={<ButtonLink href="/workloads">All workloads</ButtonLink>}
      />
    </>
  );
}
