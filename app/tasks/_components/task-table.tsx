import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import Link from "next/link";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { InstanceLink } from "@/app/_instance/instance-link";
import { capitalize, formatNumber, formatTaskTime, NONE } from "@/app/_lib/format";
import { batchPath, taskPath } from "@/app/_lib/paths";
import { trpc } from "@/app/_lib/trpc";
import { Card } from "@/app/ui/card";
import { type Column, columnsOf, DataTable } from "@/app/ui/data-table";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { Elapsed } from "@/app/ui/relative-time";
import { Tabs } from "@/app/ui/tabs";
import { type Batch, formatCost } from "./batch";
import { GoToRow } from "./go-to-row";
import { Pager, usePages } from "./pager";
import { useTaskOrder } from "./task-order";
import { type Task, TaskBadge } from "./task-state";

const PAGE_SIZE = 50;
/** A phone shows the first three without scrolling. */
const FILTERS = ["all", "running", "failed", "queued", "succeeded", "cancelled"] as const;

export const taskTime = ({ state, startedAt, seconds }: Pick<Task, "state" | "startedAt" | "seconds">) =>
  state === "running" && startedAt ? <Elapsed since={startedAt} /> : formatTaskTime(seconds);

/** Tasks from a template share their command, so the variables come first. */
function Summary({ task: { command, env } }: { task: Task }) {
  const variables = Object.entries(env ?? {}).map(([name, value]) => `${name}=${value} `);
  return (
    <p className="truncate font-mono text-xs">
      {variables.join("")}
      <span className={clsx(variables.length > 0 && "text-muted")}>{command}</span>
    </p>
  );
}

const figure = (header: string, cell: Column<Task>["cell"]): Column<Task> => ({
  key: header,
  header,
  align: "right",
  cell,
});

const TASK: Column<Task> = {
  key: "task",
  header: "Task",
  card: "title",
  className: "whitespace-nowrap",
  cell: ({ id, state }) => (
    <span className="flex items-center gap-2">
      <Link href={taskPath(id)} prefetch={false} className="link md:min-w-12">
        Task {id}
      </Link>
      <TaskBadge state={state} />
    </span>
  ),
};
const DETAILS: Column<Task> = {
  key: "details",
  header: "Details",
  card: "wide",
  className: "w-full min-w-48 max-w-0",
  cell: (task) => (
    <>
      {task.command !== null && <Summary task={task} />}
      {task.reason && (
        <p title={task.reason} className="text-muted text-xs md:truncate">
          {task.reason}
        </p>
      )}
    </>
  ),
};
const ROW = figure("Row", ({ place }) => formatNumber(place));
const BATCH = figure("Batch", ({ batchId }) => (
  <Link href={batchPath(batchId)} prefetch={false} className="link">
    {batchId}
  </Link>
));
const FIGURES = [
  figure("Attempts", ({ attempts }) => attempts),
  figure("Exit code", ({ exitCode }) => exitCode ?? NONE),
  figure("Instance", ({ instanceId }) => (instanceId === null ? NONE : <InstanceLink id={instanceId} />)),
  figure("Time", taskTime),
  figure("Cost", ({ attempts, cost }) => (attempts > 0 ? formatCost(cost) : NONE)),
];

/** The tasks of a batch, or those of an instance. */
export function TaskTable({ batch, instanceId }: { batch?: Batch; instanceId?: number }) {
  const [filter, setFilter] = useQueryState("state", parseAsStringLiteral(FILTERS).withDefault("all"));
  const pages = usePages("after");
  const order = useTaskOrder();
  const state = filter === "all" ? undefined : filter;
  const input = { batchId: batch?.id, instanceId, state, after: pages.cursor, limit: PAGE_SIZE };
  const query = useQuery(trpc.tasks.list.queryOptions(input, { placeholderData: keepPreviousData }));
  const columns = [
    TASK,
    DETAILS,
    batch ? ROW : BATCH,
    ...FIGURES,
    columnsOf<Task>().actions((task) => order.button(task, true)),
  ];
  const tabs = FILTERS.map((value) => ({
    value,
    label: (
      <>
        {capitalize(value)}{" "}
        {batch && (
          <span className="text-muted text-xs">
            {formatNumber(value === "all" ? batch.total : batch.counts[value])}
          </span>
        )}
      </>
    ),
  }));

  function showFrom(id: number) {
    void setFilter("all");
    pages.go(id - 1 || null);
  }

  return (
    <Card>
      <Tabs
        label="State"
        value={filter}
        options={tabs}
        onChange={(value) => {
          void setFilter(value);
          pages.go(null);
        }}
        className="px-2"
      />
      <QueryState query={query}>
        {({ tasks, more }) => (
          <Pager
            pages={pages}
            next={more ? tasks.at(-1)?.id : undefined}
            loading={query.isPlaceholderData}
            tools={batch && <GoToRow batch={batch} onFound={showFrom} />}
          >
            <DataTable
              label="Tasks"
              columns={columns}
              rows={tasks}
              rowKey={({ id }) => id}
              rowClassName={() => query.isPlaceholderData && "opacity-60"}
              empty={<EmptyState title={`No ${pages.cursor ? "more " : ""}${state ?? ""} tasks`} />}
            />
          </Pager>
        )}
      </QueryState>
      {order.dialog}
    </Card>
  );
}
