import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { formatDph, formatNumber, plural } from "@/app/_lib/format";
import { type Outputs, queryClient, trpc, type Workload } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { Checkbox } from "@/app/ui/checkbox";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { QueryState } from "@/app/ui/query-state";
import { commonestRevision, isLeftAlone } from "@/server/core/fleet/outdated";
import type { InstanceView } from "@/server/core/fleet/view";
import { sum } from "@/server/lib/sum";
import { rolloutOptions, USUAL_ROLLOUT } from "@/server/store/shapes/rollout-options";
import { Differences } from "./differences";
import { useLiveInstancesOf, useRevisions } from "./use-rollout";

type History = Outputs["workloads"]["revisions"]["revisions"];
type RolloutDialogProps = { workload: Workload; revision: number; onClose: () => void };

const WORDS = { surge: { label: "At a time" }, watchMinutes: { label: "Watch each new worker", unit: "min" } };

/** What it will do and cost, as sentences. */
function effectsOf({ dataGb }: Workload, history: History, revision: number, others: InstanceView[], surge: number) {
  const containerOf = (number: number | null) => history.find((each) => each.revision === number)?.container;
  const moving = others.filter((instance) => !isLeftAlone(instance));
  const replaced = moving.filter((instance) => containerOf(instance.revision) !== containerOf(revision));
  const dearest = replaced.toSorted((a, b) => b.dphTotal - a.dphTotal).slice(0, surge);
  const [inPlace, alone] = [moving.length - replaced.length, others.length - moving.length];
  const download = dataGb > 0 ? `, and each downloads ${formatNumber(dataGb)} GB` : "";
  return [
    replaced.length > 0 &&
      `It replaces ${plural(replaced.length, "instance")}. An old worker is drained once its replacement is ready, and its disk is erased.`,
    replaced.length > 0 &&
      `Replacements add about ${formatDph(
        sum(dearest, ({ dphTotal }) => dphTotal),
        2,
      )} meanwhile, within the caps${download}.`,
    inPlace > 0 &&
      `It updates ${plural(inPlace, "instance")} in place: each finishes its work, keeps its disk, and is down while it starts over.`,
    alone > 0 && `It leaves ${plural(alone, "pinned or stopped instance")} alone.`,
    moving.length === 0 && `No instance has to move. New rentals run revision ${revision}.`,
  ].filter((sentence) => sentence !== false);
}

export function RolloutDialog({ workload, revision, onClose }: RolloutDialogProps) {
  const { name } = workload;
  // As it was when the revision was chosen, so that a save since then is not undone unseen.
  const [ifVersion] = useState(workload.version);
  const others = useLiveInstancesOf(name).filter((each) => each.revision !== null && each.revision !== revision);
  const from = commonestRevision(others) ?? workload.revision;
  const history = useRevisions(name, from);
  const form = useEdits(USUAL_ROLLOUT, rolloutOptions.shape, WORDS);
  const isRollback = revision < from;
  const verb = isRollback ? "Roll back to" : "Roll out";
  const start = useMutation(
    trpc.workloads.rollout.mutationOptions({
      meta: { inlineError: true },
      async onSuccess() {
        await queryClient.invalidateQueries(trpc.workloads.rollouts.queryFilter());
        toast.success(`${name} is going to revision ${revision}`);
        onClose();
      },
    }),
  );

  return (
    <Dialog
      size="lg"
      title={`${verb} revision ${revision} of ${name}?`}
      description={
        isRollback
          ? "The workload gets that revision's image, variables and scripts again."
          : "The first new worker is a canary. If new workers fail or are clearly slower, the rollout stops by itself."
      }
      onClose={onClose}
      submit={{
        label: `${verb} revision ${revision}`,
        run: () => start.mutate({ name, revision, ifVersion, ...form.values }),
        loading: start.isPending,
        disabled: !form.valid || !history.data,
      }}
    >
      {start.error && (
        <div role="alert">
          <Notice tone="danger">{start.error.message}</Notice>
        </div>
      )}
      {history.data && (
        <ul className="list-disc space-y-1 pl-4 normal-nums marker:text-muted">
          {effectsOf(workload, history.data.revisions, revision, others, form.values.surge).map((effect) => (
            <li key={effect}>{effect}</li>
          ))}
        </ul>
      )}
      {/* It takes the first focus, so that a phone's keyboard does not cover what is to be read. */}
      <details open>
        <summary className="mb-1.5 w-fit cursor-pointer font-medium text-xs">Changes from revision {from}</summary>
        <QueryState query={history}>
          {({ revisions }) => (
            <Differences differences={revisions.find((each) => each.revision === revision)?.differences ?? []} />
          )}
        </QueryState>
      </details>
      <div className="grid gap-3 sm:grid-cols-2">
        <NumberField {...WORDS.surge} {...form.bindNumber("surge")} />
        <NumberField
          {...WORDS.watchMinutes}
          placeholder="Automatic"
          hint="How long it must be ready before it passes."
          {...form.bindNumber("watchMinutes")}
        />
      </div>
      {!isRollback && (
        <Checkbox
          label="Go on even if it is slower"
          checked={form.values.allowSlower}
          onChange={(allowSlower) => form.set({ allowSlower })}
          className="shrink-0"
        />
      )}
    </Dialog>
  );
}
