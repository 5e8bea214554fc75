import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { useSession } from "@/app/_lib/session";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { useLeaveGuard } from "@/app/_lib/unsaved";
import { useEdits } from "@/app/_lib/use-edits";
import { Button } from "@/app/ui/button";
import { Form } from "@/app/ui/form";
import { NumberField } from "@/app/ui/number-field";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import type { ScalerStatus } from "@/server/features/autopilot/scaler/status";
import { POLICY_WORDS, type Policy, policySchema } from "@/server/store/shapes/policy";
import { DemandDialog, SOURCE_LABELS } from "./demand-dialog";

const MODES = [
  { value: "off", label: "Off", hint: "Nothing is rented or removed." },
  { value: "suggest", label: "Suggest", hint: "Each rental and drain waits for your approval." },
  { value: "auto", label: "Auto", hint: "Rents and drains without asking. Pin an instance to keep it." },
] as const;

export function PolicyForm({ status, onSaved }: { status: ScalerStatus; onSaved: () => void }) {
  const { canOperate } = useSession();
  const { workload } = status;
  const targetRate = { ...POLICY_WORDS.targetRate, unit: `${status.unit}/h` };
  const form = useEdits<Policy>(status, policySchema.shape, { ...POLICY_WORDS, targetRate });
  const forTasks = status.demand.source === "tasks";
  useLeaveGuard(form.dirty);
  const [editingSource, setEditingSource] = useState(false);

  const save = useMutation(
    trpc.scaler.configure.mutationOptions({
      async onSuccess() {
        onSaved();
        await queryClient.invalidateQueries(trpc.scaler.pathFilter());
        toast.success(`Saved the autopilot for ${workload}`);
      },
    }),
  );

  return (
    <Section title={forTasks ? "Limits" : "Target and limits"}>
      <Form onSubmit={() => save.mutate({ workload, ...form.changes }, { onSuccess: form.reset })}>
        <fieldset disabled={!canOperate} className="grid grid-cols-2 gap-3">
          <div className="col-span-2">
            <Segmented label="Mode" options={MODES} {...form.bind("mode")} disabled={!canOperate} className="w-full" />
            <p className="mt-1.5 text-muted text-xs">{MODES.find(({ value }) => value === form.values.mode)?.hint}</p>
          </div>
          <NumberField
            label={forTasks ? "Pace, at most (tasks/h)" : `Target (${status.unit}/h)`}
            placeholder={forTasks ? "No limit" : "None"}
            {...form.bindNumber("targetRate")}
          />
          <NumberField label="Spending limit ($/h)" placeholder="Account's cap" {...form.bindNumber("maxDph")} />
          <NumberField label="Fewest instances" {...form.bindNumber("minInstances")} />
          <NumberField label="Most instances" placeholder="Account's cap" {...form.bindNumber("maxInstances")} />
          {forTasks ? (
            <NumberField
              label="Idle time (minutes)"
              hint={
                status.idleMinutes < form.values.taskIdleMinutes
                  ? `The general idle time, ${status.idleMinutes}, is shorter and applies`
                  : "Before a worker with no task goes"
              }
              className="col-span-2"
              {...form.bindNumber("taskIdleMinutes")}
            />
          ) : (
            <>
              <NumberField label="Idle time (minutes)" hint="Before it shrinks" {...form.bindNumber("idleMinutes")} />
              <NumberField
                label="Spare, at most (%)"
                hint="Kept if workers keep dying"
                {...form.bindNumber("maxSparePercent")}
              />
            </>
          )}
          {canOperate && (
            <div className="col-span-2 flex justify-end gap-2 max-md:*:grow">
              {form.dirty && <Button onClick={form.reset}>Discard</Button>}
              <Button type="submit" variant="primary" loading={save.isPending} disabled={!form.dirty || !form.valid}>
                Save
              </Button>
            </div>
          )}
        </fieldset>
      </Form>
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
