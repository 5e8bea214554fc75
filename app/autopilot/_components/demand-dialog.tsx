import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { trpc } from "@/app/_lib/trpc";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { Segmented } from "@/app/ui/segmented";
import { staleSeconds } from "@/server/features/autopilot/demand/source-schema";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { SOURCE_DEFAULTS } from "@/server/store/shapes/demand-source";
import { useNumberFields } from "./use-number-fields";

export const SOURCE_LABELS = { none: "None", push: "Pushed", curio: "Curio" };
const SOURCES = (["none", "push", "curio"] as const).map((value) => ({ value, label: SOURCE_LABELS[value] }));

function pushExample(workload: string): string {
  return `curl ${location.origin}/api/trpc/demand.report \\
  -H "Authorization: Bearer $DEMAND_TOKEN" \\
  --json '${JSON.stringify({ workload, queued: 12, running: 3 })}'`;
}

export function DemandDialog({ status: { workload, demand }, onClose }: { status: ScalerStatus; onClose: () => void }) {
  const [source, setSource] = useState(demand.source);
  const [url, setUrl] = useState("");
  const [curioSchema, setSchema] = useState(demand.curio?.schema ?? SOURCE_DEFAULTS.curioSchema);
  const [tasks, setTasks] = useState((demand.curio?.taskNames ?? SOURCE_DEFAULTS.taskNames).join(", "));
  const numbers = useNumberFields(
    { staleSeconds: demand.staleSeconds ?? SOURCE_DEFAULTS.staleSeconds },
    { staleSeconds },
  );
  const save = useMutation(trpc.demand.configure.mutationOptions({ meta: { inlineError: true } }));
  const curio = { curioUrl: url.trim() || undefined, curioSchema, taskNames: tasks.split(/[\s,;]+/).filter(Boolean) };

  return (
    <ConfirmDialog
      title={`Demand source for ${workload}`}
      confirmLabel="Save"
      disabled={!numbers.valid}
      onClose={onClose}
      onConfirm={() => save.mutateAsync({ workload, source, ...numbers.changes, ...(source === "curio" && curio) })}
    >
      <Segmented label="Source" value={source} options={SOURCES} onChange={setSource} />
      {source === "none" && <p className="text-muted">The target is held at all times, and the fleet never idles.</p>}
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
          <Field label="Database URL" hint="It is only read from, and the URL is never shown again.">
            <Input
              type="password"
              autoComplete="off"
              value={url}
              placeholder={
                demand.curio ? "Saved; leave empty to keep it" : "postgres://user:password@host:5433/yugabyte"
              }
              onChange={(event) => setUrl(event.target.value)}
            />
          </Field>
          <Field label="Schema">
            <Input value={curioSchema} onChange={(event) => setSchema(event.target.value)} />
          </Field>
          <Field label="Tasks that count">
            <Input value={tasks} onChange={(event) => setTasks(event.target.value)} />
          </Field>
        </>
      )}
      {source !== "none" &&
        numbers.field("staleSeconds", "Stale after (seconds)", {
          hint: "An older reading is unknown, and then nothing is removed.",
        })}
      {save.error && <Notice tone="danger">{save.error.message}</Notice>}
    </ConfirmDialog>
  );
}
