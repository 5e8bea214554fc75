import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { actorLabel } from "@/app/_events/event-line";
import { formatDateTime, plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import type { Outputs, Workload } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import { isOpen } from "@/server/store/shapes/rollouts";
import { Differences, fieldLabel } from "./differences";
import { RolloutDialog } from "./rollout-dialog";
import { RolloutPanel } from "./rollout-panel";
import { useLiveInstancesOf, useRevisions, useRollout } from "./use-rollout";

type Revision = Outputs["workloads"]["revisions"]["revisions"][number];

export function RevisionList({ workload }: { workload: Workload }) {
  const history = useRevisions(workload.name);
  const rollout = useRollout(workload.name);
  const [chosen, setChosen] = useState<number>();
  return (
    <>
      {rollout && !isOpen(rollout.state) && <RolloutPanel workload={workload} rollout={rollout} />}
      <Section title="Revisions" description="Each save that changes what a worker runs makes one." flush>
        <QueryState query={history}>
          {({ revisions }) => (
            <ol className="divide-y">
              {revisions.toReversed().map((entry) => (
                <Entry key={entry.revision} workload={workload} entry={entry} onChoose={setChosen} />
              ))}
            </ol>
          )}
        </QueryState>
      </Section>
      {chosen && <RolloutDialog workload={workload} revision={chosen} onClose={() => setChosen(undefined)} />}
    </>
  );
}

type EntryProps = { workload: Workload; entry: Revision; onChoose: (revision: number) => void };

function Entry({ workload, entry: { revision, parent, at, actor, changed, differences }, onChoose }: EntryProps) {
  const { canOperate } = useSession();
  const isCurrent = revision === workload.revision;
  const [open, setOpen] = useState(isCurrent);
  const running = useLiveInstancesOf(workload.name).filter((instance) => instance.revision === revision).length;
  const basis = parent !== null && parent !== revision - 1 && `from revision ${parent}`;
  return (
    <li aria-label={`Revision ${revision}`}>
      <div className="flex items-center gap-2 pr-4">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="group flex min-w-0 grow items-center gap-2 py-2.5 pl-3 text-left -outline-offset-2"
        >
          <ChevronRight className="text-muted group-aria-expanded:rotate-90" />
          <span className="min-w-0">
            <span className="flex flex-wrap items-center gap-x-2 gap-y-0.5">
              <span className="font-medium">Revision {revision}</span>
              {isCurrent && <Badge tone="accent">Current</Badge>}
              {running > 0 && <Badge tone={isCurrent ? "ok" : "warn"}>{plural(running, "instance")}</Badge>}
            </span>
            <span className="wrap-anywhere text-muted text-xs normal-nums">
              {[formatDateTime(at), actorLabel(actor), changed.map(fieldLabel).join(", "), basis]
                .filter(Boolean)
                .join(" · ")}
            </span>
          </span>
        </button>
        {canOperate && !isCurrent && (
          <Button size="sm" onClick={() => onChoose(revision)}>
            {revision < workload.revision ? "Roll back" : "Roll out"}
          </Button>
        )}
      </div>
      {open && (
        <div className="px-4 pb-3 sm:pl-9">
          <Differences differences={differences} />
        </div>
      )}
    </li>
  );
}
