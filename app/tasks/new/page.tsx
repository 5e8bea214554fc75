"use client";
import { Boxes, Eye } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { batchPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import { errorCode } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { BackLink } from "@/app/ui/back-link";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { batchTitle, useBatch } from "../_components/batch";
import { Missing } from "../_components/missing";
import { BatchForm } from "./_components/batch-form";

export default function NewBatchPage() {
  const { session, canOperate } = useSession();
  const [batchId] = useQueryState("batch", parseAsInteger);
  if (session && !canOperate) {
    return (
      <>
        <PageHeader title="New batch" />
        <Card>
          <EmptyState icon={Eye} title="Only operators submit tasks" />
        </Card>
      </>
    );
  }
  return batchId === null ? <NewBatch /> : <AddToBatch key={batchId} id={batchId} />;
}

function NewBatch() {
  const query = useWorkloads();
  return (
    <>
      <BackLink href="/tasks">Tasks</BackLink>
      <PageHeader title="New batch" />
      <QueryState query={query}>
        {({ workloads }) =>
          workloads.length > 0 ? (
            <BatchForm workloads={workloads} />
          ) : (
            <Card>
              <EmptyState
                icon={Boxes}
                title="No workloads yet"
                action={<ButtonLink href="/workloads">Add a workload</ButtonLink>}
              >
                A workload names the image that tasks run in, and the machines to rent.
              </EmptyState>
            </Card>
          )
        }
      </QueryState>
    </>
  );
}

function AddToBatch({ id }: { id: number }) {
  const workloads = useWorkloads();
  const query = useBatch(id);
  if (errorCode(query.error) === "NOT_FOUND") return <Missing what="batch" />;
  return (
    <>
      <BackLink href={batchPath(id)}>{`Batch ${id}`}</BackLink>
      <PageHeader title="Add tasks" description={query.data && `To ${batchTitle(query.data)}`} />
      <QueryState query={query}>
        {(batch) => (
          <QueryState query={workloads}>
            {({ workloads }) => <BatchForm workloads={workloads} batch={batch} />}
          </QueryState>
        )}
      </QueryState>
    </>
  );
}
