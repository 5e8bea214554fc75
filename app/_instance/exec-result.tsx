import { useQuery } from "@tanstack/react-query";
import { Loader } from "lucide-react";
import { useRefreshOn } from "@/app/_lib/events";
import { formatBytes } from "@/app/_lib/format";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { EXEC_LIMITS } from "@/server/store/shapes/execs";

/** A result makes an event, but a worker that gives none does not. */
const POLL_MS = 10_000;

function Outcome({ result }: { result: Outputs["instances"]["execResult"] | undefined }) {
  if (!result?.done) return <Badge icon={Loader}>Waiting for the result</Badge>;
  if (result.timedOut) return <Badge tone="warn">Out of time</Badge>;
  if (result.exitCode === null) return <Badge tone="danger">No result</Badge>;
  return <Badge tone={result.exitCode === 0 ? "ok" : "danger"}>Exit status {result.exitCode}</Badge>;
}

export function ExecResult({ instanceId, execId }: { instanceId: number; execId: number }) {
  const { data, error } = useQuery({
    ...trpc.instances.execResult.queryOptions({ execId }),
    refetchInterval: ({ state }) => !state.data?.done && POLL_MS,
  });
  useRefreshOn(
    (event) => !data?.done && "instanceId" in event && event.instanceId === instanceId,
    trpc.instances.execResult.queryFilter({ execId }),
  );
  const remark =
    error?.message ??
    data?.error ??
    (data?.truncated && `Only the last ${formatBytes(EXEC_LIMITS.outputBytes)} are kept.`);
  return (
    <section aria-label={`Output of #${instanceId}`} className="shrink-0 overflow-clip rounded-lg border">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 px-3 py-2">
        <h3 className="font-medium">#{instanceId}</h3>
        {(data || !error) && <Outcome result={data} />}
        {remark && <p className="text-muted text-xs normal-nums">{remark}</p>}
      </div>
      {data?.output && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <pre tabIndex={0} className="max-h-72 overflow-auto border-t bg-subtle px-3 py-2 text-xs -outline-offset-2">
          {data.output}
        </pre>
      )}
    </section>
  );
}
