import { useQuery } from "@tanstack/react-query";
import { InstanceLink } from "@/app/_instance/instance-link";
import { capitalize, formatDateTime, formatDuration, formatNumber, formatTaskTime, NONE } from "@/app/_lib/format";
import { batchPath } from "@/app/_lib/paths";
import { errorCode, type Outputs, trpc } from "@/app/_lib/trpc";
import { LogViewer } from "@/app/_logs/log-viewer";
import { BackLink } from "@/app/ui/back-link";
import { CopyField } from "@/app/ui/copy-field";
import { type Column, DataTable } from "@/app/ui/data-table";
import { Facts } from "@/app/ui/facts";
import { Notice } from "@/app/ui/notice";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { Stat, StatGroup } from "@/app/ui/stat";
import { taskLogId } from "@/server/features/workers/logs/protocol";
import { formatCost } from "./batch";
import { Missing } from "./missing";
import { useTaskOrder } from "./task-order";
import { TaskBadge } from "./task-state";
import { taskTime } from "./task-table";
import { WaitingNotice } from "./waiting-notice";

type TaskDetail = Outputs["tasks"]["get"];
type Attempt = TaskDetail["history"][number];

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  { key: "number", header: "Attempt", card: "title", cell: ({ attempt }) => `Attempt ${attempt}` },
  { key: "outcome", header: "Outcome", cell: ({ outcome }) => capitalize(outcome).replaceAll("_", " ") },
  { key: "instance", header: "Instance", cell: ({ instanceId }) => <InstanceLink id={instanceId} /> },
  { key: "machine", header: "Machine", cell: ({ machineId }) => machineId ?? NONE },
  { key: "exit", header: "Exit code", align: "right", cell: ({ exitCode }) => exitCode ?? NONE },
  { key: "time", header: "Time", align: "right", cell: ({ seconds }) => formatTaskTime(seconds) },
  { key: "cost", header: "Cost", align: "right", cell: ({ cost }) => formatCost(cost) },
];

export function TaskView({ id }: { id: number }) {
  const query = useQuery(trpc.tasks.get.queryOptions({ id }));
  if (errorCode(query.error) === "NOT_FOUND") return <Missing what="task" />;
  return (
    <>
      {!query.data && <PageHeader title={`Task ${id}`} />}
      <QueryState query={query}>{(task) => <LoadedTask task={task} />}</QueryState>
    </>
  );
}

function LoadedTask({ task }: { task: TaskDetail }) {
  const order = useTaskOrder();
  const { id, state, batchId, startedAt, endedAt } = task;
  return (
    <>
      <BackLink href={batchPath(batchId)}>{`Batch ${batchId}`}</BackLink>
      <PageHeader
        title={`Task ${id}`}
        badges={<TaskBadge state={state} />}
        description={`Row ${formatNumber(task.place)} of batch ${batchId} · ${task.workload}`}
        actions={order.button(task)}
      />
      {task.reason && <Notice tone={state === "failed" ? "danger" : "info"}>{task.reason}</Notice>}
      {state === "queued" && <WaitingNotice workload={task.workload} />}
      <StatGroup>
        <Stat label="Exit code" value={task.exitCode ?? NONE} tone={task.exitCode ? "danger" : undefined} />
        <Stat label="Time" value={taskTime(task)} hint={`Limit ${formatDuration(task.timeoutMinutes * 60)}`} />
        <Stat label="Cost" value={formatCost(task.cost)} hint="Of all its attempts" />
        <Stat label="Attempts" value={task.attempts} hint={`${task.failures} of ${task.maxAttempts} used up`} />
      </StatGroup>
      <div className="grid items-start gap-3 md:gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="flex min-w-0 flex-col gap-3 md:gap-4">
          <Section title="Log" flush>
            <LogViewer
              id={taskLogId(id)}
              className="h-96"
              emptyHint={task.attempts === 0 ? "The task has not started." : "The task has sent no output."}
            />
          </Section>
          {task.history.length > 0 && (
            <Section title="Ended attempts" flush>
              <DataTable
                label="Attempts"
                columns={ATTEMPT_COLUMNS}
                rows={task.history}
                rowKey={({ attempt }) => attempt}
              />
            </Section>
          )}
        </div>
        <Section title="Details">
          <div className="flex flex-col gap-4">
            {task.command !== null && <CopyField label="Command" text={task.command} />}
            {Object.entries(task.env ?? {}).map(([name, value]) => (
              <CopyField key={name} label={`$${name}`} text={value} />
            ))}
            <Facts
              items={[
                ["Started", startedAt && formatDateTime(startedAt)],
                ["Ended", endedAt && formatDateTime(endedAt)],
              ]}
            />
          </div>
        </Section>
      </div>
      {order.dialog}
    </>
  );
}
