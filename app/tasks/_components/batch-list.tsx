import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ListChecks, Plus } from "lucide-react";
import Link from "next/link";
import { useQueryState } from "nuqs";
import { actorLabel } from "@/app/_events/event-line";
import { formatNumber, NONE } from "@/app/_lib/format";
import { batchPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { type Column, DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { Select } from "@/app/ui/select";
import { type Batch, batchTitle, formatCost, openCount } from "./batch";
import { BatchBadge, BatchBar } from "./batch-progress";
import { Pager, usePages } from "./pager";

const PAGE_SIZE = 25;

const COLUMNS: Column<Batch>[] = [
  {
    key: "batch",
    header: "Batch",
    card: "title",
    cell: (batch) => (
      <>
        <Link
          href={batchPath(batch.id)}
          prefetch={false}
          className="link wrap-anywhere font-medium max-md:after:absolute max-md:after:inset-0"
        >
          {batchTitle(batch)}
        </Link>
        <p className="font-normal text-muted text-xs">
          {batch.workload} · {actorLabel(batch.createdBy)} · <RelativeTime at={batch.createdAt} />
        </p>
      </>
    ),
  },
  { key: "state", header: "State", card: "actions", cell: (batch) => <BatchBadge batch={batch} /> },
  {
    key: "progress",
    header: "Progress",
    card: "wide",
    className: "w-1/3",
    cell: (batch) => (
      <div className="flex flex-col gap-1">
        <span className="text-xs">
          {formatNumber(batch.counts.succeeded)} of {formatNumber(batch.total)} succeeded
          {openCount(batch) > 0 && batch.counts.failed > 0 && (
            <span className="text-danger"> · {formatNumber(batch.counts.failed)} failed</span>
          )}
        </span>
        <BatchBar batch={batch} />
      </div>
    ),
  },
  {
    key: "end",
    header: "End",
    align: "right",
    cell: ({ endedAt, estimatedEndAt }) => <RelativeTime at={endedAt ?? estimatedEndAt} />,
  },
  { key: "spent", header: "Spent", align: "right", cell: ({ spent }) => formatCost(spent) },
  {
    key: "estimate",
    header: "Estimated total",
    align: "right",
    cell: ({ endedAt, estimatedCost }) => (endedAt ? NONE : formatCost(estimatedCost)),
  },
];

export function BatchList() {
  const { canOperate } = useSession();
  const [workload, setWorkload] = useQueryState("workload", { defaultValue: "" });
  const names = useWorkloads().data?.workloads.map(({ name }) => name) ?? [];
  const pages = usePages("before");
  const input = { workload: workload || undefined, before: pages.cursor, limit: PAGE_SIZE };
  const query = useQuery(trpc.tasks.batches.queryOptions(input, { placeholderData: keepPreviousData }));

  return (
    <>
      <PageHeader
        title="Tasks"
        description="Shell commands, queued in batches for a workload's workers."
        actions={
          <>
            {(names.length > 1 || workload) && (
              <Select
                aria-label="Workload"
                value={workload}
                options={[["", "All workloads"], ...new Set([...names, workload].filter(Boolean))]}
                onChange={(name) => {
                  void setWorkload(name);
                  pages.go(null);
                }}
                className="w-48"
              />
            )}
            {canOperate && (
              <ButtonLink
                variant="primary"
                icon={Plus}
                href={`/tasks/new${workload && `?${new URLSearchParams({ workload })}`}`}
              >
                New batch
              </ButtonLink>
            )}
          </>
        }
      />
      <Card>
        <QueryState query={query}>
          {({ batches, more }) => (
            <Pager pages={pages} next={more ? batches.at(-1)?.id : undefined} loading={query.isPlaceholderData}>
              <DataTable
                label="Batches"
                columns={COLUMNS}
                rows={batches}
                rowKey={({ id }) => id}
                rowClassName={() => "max-md:relative md:h-13"}
                empty={
                  <EmptyState icon={ListChecks} title="No batches">
                    A batch is a list of commands, or one command and a table with a row for each task.
                  </EmptyState>
                }
              />
            </Pager>
          )}
        </QueryState>
      </Card>
    </>
  );
}
