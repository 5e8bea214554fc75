import { Gauge, X } from "lucide-react";
import { type Ban, useUnban } from "@/app/_bans/use-bans";
import { actorLabel } from "@/app/_events/event-line";
import { gpuLabel } from "@/app/_instance/instance";
import { InstanceLink } from "@/app/_instance/instance-link";
import { formatAmount, formatDateTime, formatRate } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { useUnits } from "@/app/_lib/units";
import { Button } from "@/app/ui/button";
import { Dialog } from "@/app/ui/dialog";
import { EmptyState } from "@/app/ui/empty-state";
import { Notice } from "@/app/ui/notice";
import { QueryState } from "@/app/ui/query-state";
import { RelativeTime } from "@/app/ui/relative-time";
import { type HostResult, useHostResults } from "./machines";

type MachineDialogProps = { machineId: number; ban: Ban | undefined; onBan: () => void; onClose: () => void };

export function MachineDialog({ machineId, ban, onBan, onClose }: MachineDialogProps) {
  const { canOperate } = useSession();
  const query = useHostResults(machineId);
  const unban = useUnban();
  const unitOf = useUnits();
  return (
    <Dialog
      title={`Machine ${machineId}`}
      onClose={onClose}
      footer={
        canOperate &&
        (ban ? (
          <Button onClick={() => unban(machineId)}>Unban</Button>
        ) : (
          <Button variant="danger-outline" onClick={onBan}>
            Ban
          </Button>
        ))
      }
    >
      {ban && (
        <Notice
          tone="danger"
          title={`Banned by ${actorLabel(ban.author)}${ban.expiresAt ? ` until ${formatDateTime(ban.expiresAt)}` : ""}.`}
        >
          {ban.reason}
        </Notice>
      )}
      <QueryState query={query}>
        {({ results }) =>
          results.length === 0 ? (
            <EmptyState icon={Gauge} title="No benchmark or failure on record" />
          ) : (
            <ol aria-label="Benchmarks and failures" className="flex flex-col gap-3">
              {results.map((result) => (
                <ResultLine key={result.id} result={result} unit={unitOf(result.workload)} />
              ))}
            </ol>
          )
        }
      </QueryState>
    </Dialog>
  );
}

function ResultLine({ result, unit }: { result: HostResult; unit: string }) {
  const { rate, failure, suspect, inetDown, workload, instanceId, at } = result;
  return (
    <li className="flex gap-2.5">
      {failure ? <X className="mt-0.5 text-danger" /> : <Gauge className="mt-0.5 text-ok" />}
      <div className="wrap-anywhere min-w-0 grow">
        <p className="font-medium">
          {[failure && "Failed", rate !== null && formatRate(rate, unit)].filter(Boolean).join(" at ")}
        </p>
        {failure && <p>{failure}</p>}
        {inetDown !== null && <p>Estimates go by the {formatAmount(inetDown, "Mb/s")} that it reached.</p>}
        {suspect && <p className="text-warn">Far above like hardware, so estimates ignore it.</p>}
        <p className="text-muted text-xs">
          {gpuLabel(result)} · {workload ?? "any workload"}
          {instanceId !== null && " · "}
          {instanceId !== null && <InstanceLink id={instanceId} />}
        </p>
      </div>
      <RelativeTime at={at} className="shrink-0 text-muted text-xs leading-5" />
    </li>
  );
}
