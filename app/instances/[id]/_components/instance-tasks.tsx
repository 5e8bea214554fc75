import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useRefreshOnChange } from "@/app/_lib/events";
import { batchPath, instanceTasksPath, taskPath } from "@/app/_lib/paths";
import { trpc } from "@/app/_lib/trpc";
import { ButtonLink } from "@/app/ui/button";
import { Elapsed } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";

const SHOWN = 8;
const REFRESH_GAP_MS = 2000;

/** Nothing, for an instance that has run no task. */
export function InstanceTasks({ instanceId }: { instanceId: number }) {
  const any = useQuery(trpc.tasks.list.queryOptions({ instanceId, limit: 1 }));
  const enabled = Boolean(any.data?.tasks.length);
  const { data } = useQuery(trpc.tasks.list.queryOptions({ instanceId, state: "running", limit: SHOWN }, { enabled }));
  useRefreshOnChange("tasks", trpc.tasks.list.queryFilter(), REFRESH_GAP_MS);
  if (!enabled || !data) return null;
  return (
    <Section
      title="Tasks"
      actions={
        <ButtonLink size="sm" variant="ghost" href={instanceTasksPath(instanceId)} prefetch={false} className="-mr-2">
          All its tasks
        </ButtonLink>
      }
    >
      <ul className="flex flex-col gap-2">
        {data.tasks.map(({ id, batchId, startedAt }) => (
          <li key={id} className="flex justify-between gap-3">
            <span>
              <Link href={taskPath(id)} prefetch={false} className="link">
                Task {id}
              </Link>{" "}
              of{" "}
              <Link href={batchPath(batchId)} prefetch={false} className="link">
                batch {batchId}
              </Link>
            </span>
            <span className="text-muted">{startedAt && <Elapsed since={startedAt} />}</span>
          </li>
        ))}
        {data.more && <li className="text-muted">and more</li>}
        {data.tasks.length === 0 && <li className="text-muted">None is running.</li>}
      </ul>
    </Section>
  );
}
