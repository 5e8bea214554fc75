import { useMutation } from "@tanstack/react-query";
import { inPageWords } from "@/app/_lib/page-words";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { TextField } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { Segmented } from "@/app/ui/segmented";
import { staleSeconds } from "@/server/features/autopilot/demand/source-schema";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { SOURCE_DEFAULTS } from "@/server/store/shapes/demand-source";

export const SOURCE_LABELS = { none: "None", push: "Pushed", curio: "Curio", tasks: "Tasks" };
const SOURCES = (["none", "tasks", "push", "curio"] as const).map((value) => ({ value, label: SOURCE_LABELS[value] }));

function pushExample(workload: string): string {
  return `curl ${location.origin}/api/trpc/demand.report \\
  -H "Authorization: Bearer $DEMAND_TOKEN" \\
  --json '${JSON.stringify({ workload, queued: 12, running: 3 })}'`;
}

const LABELS = { curioUrl: "Database URL", curioSchema: "Schema", taskNames: "Tasks that count" };

export function DemandDialog({ status: { workload, demand }, onClose }: { status: ScalerStatus; onClose: () => void }) {
  const saved = {
    source: demand.source,
    url: "",
    curioSchema: demand.curio?.schema ?? SOURCE_DEFAULTS.curioSchema,
    tasks: (demand.curio?.taskNames ?? SOURCE_DEFAULTS.taskNames).join(", "),
    staleSeconds: demand.staleSeconds ?? SOURCE_DEFAULTS.staleSeconds,
  };
  const form = useEdits(saved, { staleSeconds }, { staleSeconds: { label: "Stale after", unit: "seconds" } });
  const { source, url, curioSchema, tasks } = form.values;
  const save = useMutation(trpc.demand.configure.mutationOptions({ meta: { inlineError: true } }));
  const { isLimited } = useSession();
  // Only an operator of the whole fleet gives the manager an address to call.
  const sources = SOURCES.filter(({ value }) => !isLimited || value !== "curio" || demand.curio);
  const curio = { curioUrl: url.trim() || undefined, curioSchema, taskNames: tasks.split(/[\s,;]+/).filter(Boolean) };
  const input = { workload, source, staleSeconds: form.changes.staleSeconds, ...(source === "curio" && curio) };

  return (
    <ConfirmDialog
      title={`Demand source for ${workload}`}
      confirmLabel="Save"
      disabled={!form.valid}
      onClose={onClose}
      onConfirm={() => save.mutateAsync(input)}
    >
      <Segmented label="Source" options={sources} {...form.bind("source")} />
      {source === "none" && <p className="text-muted">The target is held at all times, and the fleet never idles.</p>}
      {source === "tasks" && (
        <p className="text-muted">
          The fleet is sized from the queued tasks and the time that they take. No target is needed.
        </p>
      )}
      {source === "push" && (
        <>
          <p className="text-muted">Report the queue every minute or so, with a token of the demand role:</p>
          <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-subtle p-3 font-mono text-xs">
            {pushExample(workload)}
          </pre>
        </>
      )}
      {source === "curio" && (
        <>
          <TextField
            label={LABELS.curioUrl}
            disabled={isLimited}
            hint="It is only read from, and the URL is never shown again."
            type="password"
            autoComplete="off"
            placeholder={demand.curio ? "Saved; leave empty to keep it" : "postgres://user:password@host:5433/yugabyte"}
            {...form.bind("url")}
          />
          <TextField label={LABELS.curioSchema} {...form.bind("curioSchema")} />
          <TextField label={LABELS.taskNames} {...form.bind("tasks")} />
        </>
      )}
      {(source === "push" || source === "curio") && (
        <NumberField
          label="Stale after (seconds)"
          hint="An older reading is unknown, and then nothing is removed."
          {...form.bindNumber("staleSeconds")}
        />
      )}
      {save.error && <Notice tone="danger">{inPageWords(save.error.message, LABELS)}</Notice>}
    </ConfirmDialog>
  );
}
