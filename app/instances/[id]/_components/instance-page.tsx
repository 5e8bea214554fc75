"use client";
import { SearchX } from "lucide-react";
import { lastFleetPath } from "@/app/_instance/fleet-path";
import { gpuLabel } from "@/app/_instance/instance";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { StateTimer } from "@/app/_instance/state-timer";
import { errorCode } from "@/app/_lib/trpc";
import { BackLink } from "@/app/ui/back-link";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { ContractNotices } from "./contract-notices";
import { CuzkPanel } from "./cuzk/cuzk-panel";
import { InstanceActions } from "./instance-actions";
import { InstanceCharts } from "./instance-charts";
import { InstanceFacts } from "./instance-facts";
import { InstanceLimits, LimitNotice } from "./instance-limits";
import { InstanceLogs } from "./instance-logs";
import { InstanceNotices } from "./instance-notices";
import { InstanceStats } from "./instance-stats";
import { InstanceTasks } from "./instance-tasks";
import { RevisionNotices } from "./revision-notices";
import { Timeline } from "./timeline";
import { type LiveInstance, useInstance } from "./use-instance";

export function InstancePage({ id }: { id: number | null }) {
  return (
    <>
      <BackLink href={lastFleetPath()}>Fleet</BackLink>
      {id === null ? <Missing /> : <Lookup id={id} />}
    </>
  );
}

function Lookup({ id }: { id: number }) {
  const query = useInstance(id);
  if (errorCode(query.error) === "NOT_FOUND") return <Missing />;
  return (
    <>
      {!query.data && <PageHeader title={`Instance #${id}`} />}
      <QueryState query={query}>{(instance) => <Instance instance={instance} />}</QueryState>
    </>
  );
}

function Missing() {
  return (
    <>
      <PageHeader title="Instance not found" />
      <Card>
        <EmptyState icon={SearchX} title="No instance has this number">
          A killed instance is kept for the retention period set under Settings. To find one by its Vast id, search the
          fleet.
        </EmptyState>
      </Card>
    </>
  );
}

function Instance({ instance }: { instance: LiveInstance }) {
  return (
    <>
      <PageHeader
        title={`Instance #${instance.id}`}
        badges={
          <>
            <InstanceBadge instance={instance} />
            <StateTimer instance={instance} />
          </>
        }
        description={[instance.gpuName && gpuLabel(instance), instance.workload, instance.location]
          .filter(Boolean)
          .join(" · ")}
        actions={<InstanceActions instance={instance} />}
      />
      <InstanceNotices instance={instance} />
      <RevisionNotices instance={instance} />
      <LimitNotice instance={instance} />
      <ContractNotices instance={instance} />
      <InstanceStats instance={instance} />
      <div className="grid items-start gap-3 md:gap-4 xl:grid-cols-[minmax(0,1fr)_21rem]">
        <div className="flex min-w-0 flex-col gap-3 md:gap-4">
          <InstanceCharts instance={instance} />
          <InstanceLogs instance={instance} />
          <CuzkPanel instance={instance} />
        </div>
        <div className="flex min-w-0 flex-col gap-3 md:gap-4">
          <InstanceTasks instanceId={instance.id} />
          <InstanceLimits instance={instance} />
          <Timeline instanceId={instance.id} />
          <InstanceFacts instance={instance} />
        </div>
      </div>
    </>
  );
}
