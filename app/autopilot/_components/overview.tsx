import {
  capitalize,
  formatDph,
  formatDuration,
  formatMoney,
  formatNumber,
  formatTaskTime,
  NONE,
  plural,
} from "@/app/_lib/format";
import { tasksPath } from "@/app/_lib/paths";
import { ButtonLink } from "@/app/ui/button";
import { Meter } from "@/app/ui/meter";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import { Stat, StatGroup } from "@/app/ui/stat";
import type { Tone } from "@/app/ui/tone";
import type { DemandStatus } from "@/server/features/autopilot/demand/status";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";

const DEMAND_LOOKS: Record<DemandStatus, { label: string; tone?: Tone }> = {
  none: { label: "No source" },
  unknown: { label: "Unknown", tone: "warn" },
  idle: { label: "Idle" },
  busy: { label: "Busy" },
  queued: { label: "Queued" },
  workers_dead: { label: "No workers", tone: "danger" },
};

const rateFigure = (rate: number | null) => formatNumber(rate, rate && rate < 10 ? 1 : 0);

function DemandHint({ demand }: Pick<ScalerStatus, "demand">) {
  if (demand.status === "none") return "The target alone rules";
  if (!demand.reportedAt) return "No reading yet";
  if (demand.stale) return <RelativeTime lead="Last read" at={demand.reportedAt} />;
  if (demand.idleSince) return <RelativeTime lead="Work ended" at={demand.idleSince} />;
  return `${formatNumber(demand.queued)} queued · ${formatNumber(demand.running)} running`;
}

function RateStats({ status }: { status: ScalerStatus }) {
  const { need, capacity, targetRate, spareRate } = status;
  const unit = `${status.unit}/h`;
  function targetHint() {
    if (targetRate === null) return "Not set";
    if (need.rate < targetRate) return "Suspended while idle";
    return spareRate > 0 ? `Plus ${rateFigure(spareRate)} spare, after lost workers` : "Held while there is demand";
  }
  return (
    <>
      <Stat label="Target" value={rateFigure(targetRate)} unit={targetRate !== null && unit} hint={targetHint()} />
      <Stat
        label="Capacity"
        value={rateFigure(capacity)}
        unit={unit}
        hint={plural(status.runningWorkers, "running worker")}
      >
        {need.rate > 0 && (
          <Meter
            label="Capacity against the target"
            value={capacity}
            max={need.rate}
            tone={capacity >= need.rate ? "ok" : "warn"}
          />
        )}
      </Stat>
      <Stat
        label="On its way"
        value={status.booting > 0 ? rateFigure(status.booting) : NONE}
        unit={status.booting > 0 && unit}
        hint={plural(status.bootingWorkers, "booting worker")}
      />
    </>
  );
}

/** Tasks ask for a number of workers, not for a rate. */
function TaskStats({ status: { need, backlog, runningWorkers, bootingWorkers } }: { status: ScalerStatus }) {
  return (
    <>
      <Stat label="Workers wanted" value={formatNumber(need.instances)} hint="Before the limits" />
      <Stat label="Running" value={formatNumber(runningWorkers)} hint={plural(bootingWorkers, "booting worker")} />
      <Stat
        label="Task time"
        value={formatTaskTime(backlog?.taskSeconds)}
        hint={`A boot takes ${formatDuration(backlog?.bootSeconds)}`}
      />
    </>
  );
}

export function Overview({ status }: { status: ScalerStatus }) {
  const { demand, backlog, maxDph } = status;
  const { label, tone } = DEMAND_LOOKS[demand.status];
  return (
    <>
      {demand.workersDead && demand.queued !== null && (
        <Notice tone="danger" title={`${plural(demand.queued, "task")} queued, and no worker is running.`}>
          {status.bootingWorkers > 0 ? `${plural(status.bootingWorkers, "worker")} booting.` : "None is booting."}
        </Notice>
      )}
      {demand.error && <Notice tone="warn">{demand.error}</Notice>}
      <StatGroup>
        {backlog ? <TaskStats status={status} /> : <RateStats status={status} />}
        <Stat label="Demand" value={label} tone={tone} hint={<DemandHint demand={demand} />} />
        <Stat
          label="Spend"
          value={formatMoney(status.dph)}
          unit="/h"
          hint={maxDph === null ? "Only the account's cap applies" : `Limit ${formatDph(maxDph, 2)}`}
        >
          {maxDph !== null && <Meter label="Spend against the limit" value={status.dph} max={maxDph} />}
        </Stat>
      </StatGroup>
      {backlog && (
        <Notice
          actions={
            <ButtonLink size="sm" href={tasksPath(status.workload)}>
              Batches
            </ButtonLink>
          }
        >
          {capitalize(backlog.why)}
        </Notice>
      )}
    </>
  );
}
