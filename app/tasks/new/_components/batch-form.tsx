import { useRouter } from "next/navigation";
import { useQueryState } from "nuqs";
import { useMemo, useState } from "react";
import { toast } from "sonner";
import { plural } from "@/app/_lib/format";
import { batchPath, tasksPath } from "@/app/_lib/paths";
import type { Workload } from "@/app/_lib/trpc";
import { useLeaveGuard } from "@/app/_lib/unsaved";
import { useEdits } from "@/app/_lib/use-edits";
import { Button } from "@/app/ui/button";
import { Checkbox } from "@/app/ui/checkbox";
import { Field } from "@/app/ui/field";
import { Form } from "@/app/ui/form";
import { TextField } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { Section } from "@/app/ui/section";
import { Select } from "@/app/ui/select";
import { ATTEMPT_RULES, TASK_DEFAULTS } from "@/server/store/shapes/tasks";
import type { Batch } from "../../_components/batch";
import { useAutopilot, useSwitchToAuto } from "../../_components/use-autopilot";
import { toInput } from "../../_input/draft";
import { DraftFields } from "./draft-fields";
import { Outlook } from "./outlook";
import { Preview } from "./preview";
import { useDraft } from "./use-draft";
import { useSubmit } from "./use-submit";

const WORDS = { timeoutMinutes: { label: "Time limit", unit: "min" } };

/** A new batch, or more tasks for `batch`. */
export function BatchForm({ workloads, batch }: { workloads: Workload[]; batch?: Batch }) {
  const router = useRouter();
  const [named] = useQueryState("workload");
  // Among several, none is chosen for the operator: tasks change how a workload is scaled.
  const [chosen, choose] = useState(batch?.workload ?? named ?? (workloads.length === 1 ? workloads[0]?.name : ""));
  const workload = workloads.find(({ name }) => name === chosen);
  const given = useMemo(() => Object.keys(workload?.env ?? {}), [workload]);
  const draft = useDraft(given, batch?.total ?? 0);
  const { maxAttempts, timeoutMinutes } = batch ?? TASK_DEFAULTS;
  const form = useEdits({ name: "", maxAttempts, timeoutMinutes }, ATTEMPT_RULES, WORDS);

  const status = useAutopilot(workload?.name);
  const auto = useSwitchToAuto(status);
  const [autoFor, setAutoFor] = useState<string>();
  const switches = status !== undefined && status.mode !== "auto" && autoFor === status.workload;

  const submit = useSubmit(async ({ ids, warnings }, sent) => {
    toast.success(`Submitted ${plural(ids.length, "task")}`, {
      description: switches ? undefined : warnings?.join(" "),
    });
    // Only now, since under the demand source before, auto might rent for a target.
    if (!switches) return;
    await auto.apply(sent.workload).catch(({ message }: Error) => {
      toast.error("The autopilot's switch to auto is not confirmed", { description: message });
    });
  });
  useLeaveGuard(draft.isDirty && !submit.isSent);
  const isReady = submit.isInDoubt || (draft.isReady && form.valid && status && (!switches || auto.isReady));

  function send() {
    if (!isReady || !chosen) return;
    const input = { ...form.values, workload: chosen, batchId: batch?.id, ...toInput(draft.tasks) };
    submit.send(input, (batchId) => router.replace(batchPath(batchId)));
  }

  const isLocked = submit.isSending || submit.isInDoubt;
  return (
    <Form onSubmit={send} className="grid items-start gap-3 md:gap-4 lg:grid-cols-[minmax(0,1fr)_24rem]">
      <fieldset disabled={isLocked} className="flex min-w-0 flex-col gap-3 md:gap-4">
        <Section title="Tasks">
          <DraftFields draft={draft} />
        </Section>
        <Preview draft={draft} />
      </fieldset>
      <Section title="How they run">
        <fieldset disabled={isLocked} className="flex min-w-0 flex-col gap-4">
          <Field
            label="Workload"
            hint={workload && `In ${workload.image}, ${workload.taskSlots} at a time on each worker.`}
          >
            <Select
              value={workload?.name ?? ""}
              disabled={batch !== undefined}
              options={[
                ...(workload ? [] : [["", "Choose a workload"] as const]),
                ...workloads.map(({ name }) => name),
              ]}
              onChange={choose}
            />
          </Field>
          {!batch && <TextField label="Name" placeholder="Optional" maxLength={100} {...form.bind("name")} />}
          <div className="grid grid-cols-2 gap-3">
            <NumberField label="Attempts" hint="Before a task has failed" {...form.bindNumber("maxAttempts")} />
            <NumberField {...WORDS.timeoutMinutes} hint="For each attempt" {...form.bindNumber("timeoutMinutes")} />
          </div>
          <p className="text-muted">
            <span className="font-medium text-fg">A task can run more than once,</span> even after it has done its work,
            since a worker can be lost before it reports. Make each command safe to repeat, and have it upload its
            results.
          </p>
          {status && (
            <Outlook status={status}>
              <Checkbox
                label="Switch it to auto, which spends money"
                checked={switches}
                onChange={(on) => setAutoFor(on ? status.workload : undefined)}
                className="mt-1"
              />
            </Outlook>
          )}
          {switches && auto.fields}
        </fieldset>
        <div className="mt-4 flex flex-col gap-3">
          <div role="alert" className="flex flex-col gap-3 empty:hidden">
            {submit.refusal && <Notice tone="danger">{submit.refusal}</Notice>}
            {submit.isInDoubt && (
              <Notice tone="warn" title="No answer came, so the tasks may have been submitted.">
                Sending them again never submits them twice. Before you edit them,{" "}
                <a href={tasksPath(chosen ?? "")} target="_blank" rel="noreferrer" className="link">
                  check the batches
                </a>
                .
              </Notice>
            )}
          </div>
          {draft.warnings.length > 0 && (
            <p className="text-warn">See the {plural(draft.warnings.length, "warning")} in the preview.</p>
          )}
          <Button type="submit" variant="primary" loading={submit.isSending} disabled={!isReady}>
            {submit.isInDoubt
              ? "Send again"
              : `Submit ${draft.tasks.length > 0 ? plural(draft.tasks.length, "task") : ""}`}
          </Button>
          {submit.isInDoubt && !submit.isSending && <Button onClick={submit.startOver}>Edit as new tasks</Button>}
        </div>
      </Section>
    </Form>
  );
}
