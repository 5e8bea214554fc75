import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { useSession } from "@/app/_lib/session";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { type Policy, policySchema } from "@/server/store/shapes/policy";
import { DemandDialog, SOURCE_LABELS } from "./demand-dialog";
import { useNumberFields } from "./use-number-fields";

const MODES = [
  { value: "off", label: "Off", hint: "Nothing is rented or removed." },
  { value: "suggest", label: "Suggest", hint: "Each rental and drain waits for your approval." },
  { value: "auto", label: "Auto", hint: "Rents and drains without asking. Pin an instance to keep it." },
] as const;

export function PolicyForm({ status, onSaved }: { status: ScalerStatus; onSaved: () => void }) {
  const { canOperate } = useSession();
  const { workload, targetRate, minInstances, idleMinutes, maxDph, maxInstances, maxSparePercent } = status;
  const numbers = useNumberFields(
    { targetRate, minInstances, idleMinutes, maxDph, maxInstances, maxSparePercent },
    policySchema.shape,
  );
  const [newMode, setNewMode] = useState<Policy["mode"]>();
  const [editingSource, setEditingSource] = useState(false);
  const mode = newMode ?? status.mode;
  const dirty = numbers.dirty || mode !== status.mode;

  function reset() {
    numbers.reset();
    setNewMode(undefined);
  }
  const save = useMutation(
    trpc.scaler.configure.mutationOptions({
      async onSuccess() {
        onSaved();
        await queryClient.invalidateQueries(trpc.scaler.pathFilter());
        reset();
        toast.success(`Saved the autopilot for ${workload}`);
      },
    }),
  );

  return (
    <Section title="Target and limits">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ workload, mode: newMode, ...numbers.changes });
        }}
      >
        <fieldset disabled={!canOperate} className="grid grid-cols-2 gap-3">
          <div className="col-span-2">
            <Segmented
              label="Mode"
              value={mode}
              options={MODES}
              onChange={setNewMode}
              disabled={!canOperate}
              className="w-full"
            />
            <p className="mt-1.5 text-muted text-xs">{MODES.find(({ value }) => value === mode)?.hint}</p>
          </div>
          {numbers.field("targetRate", `Target (${status.unit}/h)`, { placeholder: "None" })}
          {numbers.field("maxDph", "Spending limit ($/h)", { placeholder: "Account's cap" })}
          {numbers.field("minInstances", "Fewest workers")}
          {numbers.field("maxInstances", "Most workers", { placeholder: "Account's cap" })}
          {numbers.field("idleMinutes", "Idle time (minutes)", { hint: "Before it shrinks" })}
          {numbers.field("maxSparePercent", "Spare, at most (%)", { hint: "Kept if workers keep dying" })}
          {canOperate && (
            <div className="col-span-2 flex justify-end gap-2 max-md:*:grow">
              {dirty && <Button onClick={reset}>Discard</Button>}
              <Button type="submit" variant="primary" loading={save.isPending} disabled={!dirty || !numbers.valid}>
                Save
              </Button>
            </div>
          )}
        </fieldset>
      </form>
      <div className="mt-4 flex items-center justify-between gap-3 border-t pt-3">
        <p>
          <span className="text-muted">Demand source:</span> {SOURCE_LABELS[status.demand.source]}
        </p>
        {canOperate && (
          <Button size="sm" aria-label="Change the demand source" onClick={() => setEditingSource(true)}>
            Change
          </Button>
        )}
      </div>
      {editingSource && <DemandDialog status={status} onClose={() => setEditingSource(false)} />}
    </Section>
  );
}
