"use client";
import { parseAsInteger, useQueryStates } from "nuqs";
import { useRefreshOnChange } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import { BatchList } from "./_components/batch-list";
import { BatchView } from "./_components/batch-view";
import { InstanceView } from "./_components/instance-view";
import { TaskView } from "./_components/task-view";

const PARAMS = { batch: parseAsInteger, task: parseAsInteger, instance: parseAsInteger };
const REFRESH_GAP_MS = 1000;

export default function TasksPage() {
  const [{ batch, task, instance }] = useQueryStates(PARAMS);
  useRefreshOnChange("tasks", trpc.tasks.pathFilter(), REFRESH_GAP_MS);
  if (task !== null) return <TaskView key={task} id={task} />;
  if (batch !== null) return <BatchView key={batch} id={batch} />;
  if (instance !== null) return <InstanceView key={instance} id={instance} />;
  return <BatchList />;
}
