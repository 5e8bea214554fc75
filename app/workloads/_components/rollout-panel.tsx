import { useMutation } from "@tanstack/react-query";
import { Pause, Play, Undo2 } from "lucide-react";
import { InstanceLink } from "@/app/_instance/instance-link";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { formatCostPerUnit, formatNumber, formatRate } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { api, queryClient, trpc, type Workload } from "@/app/_lib/trpc";
import { Button, type ButtonLook } from "@/app/ui/button";
import { Meter } from "@/app/ui/meter";
import { Notice } from "@/app/ui/notice";
import { isOpen, isSlower } from "@/server/store/shapes/rollouts";
import { type Rollout, useLiveInstancesOf } from "./use-rollout";

const MOST_TRIALS_SHOWN = 6;
const TONES = { running: "info", paused: "info", stopped: "warn", done: "ok", cancelled: "info" } as const;
const ENDINGS = { paused: "is paused", stopped: "has stopped", done: "is done", cancelled: "was cancelled" };

function titleOf({ state, rollback, revision }: Rollout): string {
  if (state === "running") return `Rolling ${rollback ? "back to" : "out"} revision ${revision}`;
  return `The ${rollback ? "rollback to" : "rollout of"} revision ${revision} ${ENDINGS[state]}`;
}

function Measured({ rollout: { comparison, from, revision }, unit }: { rollout: Rollout; unit: string }) {
  if (!comparison) return null;
  const { basis, hardware, before, after, costPerUnitBefore, costPerUnitAfter } = comparison;
  return (
    <p className="text-muted">
      By {basis} on {hardware}: {formatRate(after, unit)} at {formatCostPerUnit(costPerUnitAfter)} each on revision{" "}
      {revision}, against {formatRate(before)} at {formatCostPerUnit(costPerUnitBefore)} on revision {from}.
    </p>
  );
}

function Orders({ workload: { name, version }, rollout }: { workload: Workload; rollout: Rollout }) {
  const { state, rollback, from, surge, watchMinutes, comparison } = rollout;
  const { workloads } = api;
  const send = useMutation({
    mutationFn: ({ call }: { label: string; call: () => Promise<unknown> }) => call(),
    onSettled: () => queryClient.invalidateQueries(trpc.workloads.pathFilter()),
  });
  const button = (label: string, call: () => Promise<unknown>, look?: ButtonLook) => (
    <Button
      size="sm"
      {...look}
      disabled={send.isPending}
      loading={send.isPending && send.variables.label === label}
      // The first click changes what the button under the pointer does.
      onClick={({ detail }) => detail < 2 && send.mutate({ label, call })}
    >
      {label}
    </Button>
  );
  const resume = () => workloads.resumeRollout.mutate({ name });
  const rollBack = () => workloads.rollout.mutate({ name, revision: from, ifVersion: version, surge });
  const acceptSlower = () => workloads.rollout.mutate({ name, surge, watchMinutes, allowSlower: true });
  return (
    <div className="flex flex-wrap gap-2 pt-1 max-md:*:grow">
      {!rollback && button(`Roll back to revision ${from}`, rollBack, { icon: Undo2 })}
      {state === "running" && button("Pause", () => workloads.pauseRollout.mutate({ name }), { icon: Pause })}
      {state === "paused" && button("Resume", resume, { icon: Play })}
      {state === "stopped" && button("Try again", resume)}
      {state === "stopped" && isSlower(comparison) && button("Accept it slower", acceptSlower)}
      {button("End the rollout", () => workloads.cancelRollout.mutate({ name }))}
    </div>
  );
}

export function RolloutPanel({ workload, rollout }: { workload: Workload; rollout: Rollout }) {
  const { canOperate } = useSession();
  const { state, reason, passed, remaining, leftAlone, surge, rollback, fallback } = rollout;
  const trials = useLiveInstancesOf(workload.name).filter(({ trial }) => trial);
  const counts = [
    `${formatNumber(passed)} passed`,
    `${formatNumber(remaining)} outdated`,
    leftAlone > 0 && `${formatNumber(leftAlone)} pinned or stopped`,
    passed === 0 && !rollback ? "a canary goes first" : `${surge} at a time`,
  ];
  const isBlocked = state === "running" && reason !== null;
  return (
    <section aria-label={`Rollout of ${workload.name}`}>
      <Notice tone={isBlocked ? "warn" : TONES[state]} title={titleOf(rollout)}>
        <div className="mt-1 flex flex-col gap-1.5">
          {reason && <p>{isBlocked ? `It waits. ${reason}` : reason}</p>}
          {isOpen(state) && (
            <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-muted">
              <Meter label="Progress" value={passed} max={passed + remaining} tone="info" className="w-40" />
              {counts.filter(Boolean).join(" · ")}
            </div>
          )}
          {isOpen(state) && trials.length > 0 && (
            <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
              <span className="text-muted">On trial:</span>
              {trials.slice(0, MOST_TRIALS_SHOWN).map((instance) => (
                <span key={instance.id} className="flex items-center gap-1.5">
                  <InstanceLink id={instance.id} />
                  <InstanceBadge instance={instance} />
                </span>
              ))}
              {trials.length > MOST_TRIALS_SHOWN && `and ${trials.length - MOST_TRIALS_SHOWN} more`}
            </div>
          )}
          <Measured rollout={rollout} unit={workload.unit} />
          {fallback && state !== "running" && (
            <p className="text-muted">Whatever the autopilot rents runs revision {fallback}.</p>
          )}
          {canOperate && isOpen(state) && <Orders workload={workload} rollout={rollout} />}
        </div>
      </Notice>
    </section>
  );
}
