import { Ban, Plus, RotateCw } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { actorLabel } from "@/app/_events/event-line";
import { formatDateTime, formatDuration, formatNumber, formatPercent, formatTaskTime } from "@/app/_lib/format";
import { workloadPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import { errorCode } from "@/app/_lib/trpc";
import { BackLink } from "@/app/ui/back-link";
import { Button, ButtonLink } from "@/app/ui/button";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { Stat, StatGroup } from "@/app/ui/stat";
import { type Batch, batchTitle, formatCost, openCount, useBatch } from "./batch";
import { CancelBatchDialog, RetryBatchDialog } from "./batch-dialogs";
import { BatchBadge, BatchBar } from "./batch-progress";
import { Missing } from "./missing";
import { TaskTable } from "./task-table";
import { WaitingNotice } from "./waiting-notice";

export function BatchView({ id }: { id: number }) {
  const query = useBatch(id);
  const { canOperate } = useSession();
  if (errorCode(query.error) === "NOT_FOUND") return <Missing what="batch" />;
  return (
    <>
      <BackLink href="/tasks">Tasks</BackLink>
      {!query.data && <PageHeader title={`Batch ${id}`} />}
      <QueryState query={query}>
        {(batch) => (
          <>
            <PageHeader
              title={batchTitle(batch)}
              badges={<BatchBadge batch={batch} />}
              description={
                <>
                  {batch.name && `Batch ${id} · `}
                  <Link href={workloadPath(batch.workload)} prefetch={false} className="link">
                    {batch.workload}
                  </Link>
                  {` · by ${actorLabel(batch.createdBy)} `}
                  <RelativeTime at={batch.createdAt} />
                </>
              }
              actions={canOperate && <BatchActions batch={batch} />}
            />
            {batch.counts.queued > 0 && <WaitingNotice workload={batch.workload} />}
            <BatchStats batch={batch} />
            <TaskTable batch={batch} />
          </>
        )}
      </QueryState>
    </>
  );
}

function BatchActions({ batch }: { batch: Batch }) {
  const [dialog, setDialog] = useState<"cancel" | "retry">();
  const onClose = () => setDialog(undefined);
  return (
    <>
      {batch.counts.failed + batch.counts.cancelled > 0 && (
        <Button icon={RotateCw} onClick={() => setDialog("retry")}>
          Retry…
        </Button>
      )}
      <ButtonLink icon={Plus} href={`/tasks/new?batch=${batch.id}`} prefetch={false}>
        Add tasks
      </ButtonLink>
      {openCount(batch) > 0 && (
        <Button icon={Ban} variant="danger-outline" onClick={() => setDialog("cancel")}>
          Cancel batch
        </Button>
      )}
      {dialog === "cancel" && <CancelBatchDialog batch={batch} onClose={onClose} />}
      {dialog === "retry" && <RetryBatchDialog batch={batch} onClose={onClose} />}
    </>
  );
}

function BatchStats({ batch }: { batch: Batch }) {
  const { total, createdAt, endedAt, estimatedEndAt, estimatedCost, meanSeconds } = batch;
  const ended = total - openCount(batch);
  const unknown = meanSeconds === null ? "Known once a task has succeeded" : "Known while workers run";
  return (
    <StatGroup>
      <Stat
        label="Progress"
        // Rounded down, so that 100% means all.
        value={formatPercent(Math.floor((ended * 100) / total) / 100)}
        hint={`${formatNumber(ended)} of ${formatNumber(total)} ended${batch.counts.failed > 0 ? `, ${formatNumber(batch.counts.failed)} failed` : ""}`}
        className="max-md:basis-full"
      >
        <BatchBar batch={batch} />
      </Stat>
      {endedAt ? (
        <Stat
          label="Ended"
          value={<RelativeTime at={endedAt} />}
          hint={`After ${formatDuration((Date.parse(endedAt) - Date.parse(createdAt)) / 1000)}`}
        />
      ) : (
        <Stat
          label="Estimated end"
          value={<RelativeTime at={estimatedEndAt} />}
          hint={estimatedEndAt ? formatDateTime(estimatedEndAt) : unknown}
        />
      )}
      <Stat label="Task time" value={formatTaskTime(meanSeconds)} hint="On average" />
      <Stat
        label="Spent"
        value={formatCost(batch.spent)}
        hint={`With boots and idle time. Its tasks ran for ${formatCost(batch.cost)}`}
      />
      {!endedAt && (
        <Stat
          label="Estimated total"
          value={formatCost(estimatedCost)}
          hint={estimatedCost === null ? unknown : "At the present pace and prices"}
        />
      )}
    </StatGroup>
  );
}
