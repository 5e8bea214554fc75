import { useMutation } from "@tanstack/react-query";
import { ChevronLeft, Store } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { useState } from "react";
import { toast } from "sonner";
import { useLive } from "@/app/_lib/live";
import { inPageWords, MERGED } from "@/app/_lib/page-words";
import { offersPath, workloadPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { errorCode, queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { ButtonLink } from "@/app/ui/button";
import { ClashNotice } from "@/app/ui/clash-notice";
import { Form } from "@/app/ui/form";
import { Notice } from "@/app/ui/notice";
import { PageHeader } from "@/app/ui/page-header";
import { focusFirstError, SaveBar } from "@/app/ui/save-bar";
import { Tabs } from "@/app/ui/tabs";
import { missingBenchmark } from "@/server/core/workloads/benchmark-gate";
import { isUnderWay } from "@/server/store/shapes/rollouts";
import { readDraft, type Start, toDraft } from "./draft";
import { EditorFields } from "./editor-fields";
import { EndpointsPanel } from "./endpoints-panel";
import { Enrolment } from "./enrolment";
import { LABELS } from "./labels";
import { PausedNotice } from "./paused-notice";
import { RevisionList } from "./revision-list";
import { RolloutNotice } from "./rollout-notice";
import { useRollout } from "./use-rollout";
import { WorkloadActions } from "./workload-actions";

const TABS = [
  { value: "settings", label: "Settings" },
  { value: "revisions", label: "Revisions" },
  { value: "endpoints", label: "Endpoints" },
] as const;

type WorkloadEditorProps = { start: Start; stored?: Workload; workloads: Workload[] };

export function WorkloadEditor({ start, stored, workloads }: WorkloadEditorProps) {
  const { session, canOperate, canOperateAll } = useSession();
  const router = useRouter();
  const form = useEdits(toDraft(start));
  const [submitted, setSubmitted] = useState(false);
  const [tab, setTab] = useQueryState(
    "tab",
    parseAsStringLiteral(TABS.map(({ value }) => value)).withDefault("settings"),
  );

  const hasInstances = useLive(({ instances }) =>
    instances?.some(({ workload, state }) => workload === stored?.name && state !== "killed"),
  );

  const rollout = useRollout(stored?.name ?? "");

  const { input, errors } = readDraft(form.values);
  const dirty = !stored || form.dirty;

  const save = useMutation(
    trpc.workloads.save.mutationOptions({
      meta: { inlineError: true },
      async onSuccess({ name }) {
        await queryClient.invalidateQueries(trpc.workloads.list.queryFilter());
        toast.success(`Workload ${name} saved`);
        if (!stored) return router.replace(workloadPath(name));
        discard();
        // The notice of outdated instances is at the top.
        const { workloads: saved = [] } = queryClient.getQueryData(trpc.workloads.list.queryKey()) ?? {};
        if (hasInstances && saved.some((each) => each.name === name && each.revision !== stored.revision))
          scrollTo(0, 0);
      },
      onError: () => void queryClient.invalidateQueries(trpc.workloads.list.queryFilter()),
    }),
  );
  const saving = save.isPending || (!stored && save.isSuccess);
  // Saving is by name, so a new workload with a used name would overwrite that one.
  if (!stored && !saving && workloads.some(({ name }) => name.toLowerCase() === input.name.toLowerCase())) {
    errors.name = "A workload with this name exists";
  }
  const invalid = Object.keys(errors).length > 0;
  const isStale = stored && errorCode(save.error) === "CONFLICT";
  const refusal = save.error ? `${inPageWords(save.error.message, LABELS)}${isStale ? ` ${MERGED}` : ""}` : undefined;
  // A viewer is sent no scripts, and so cannot tell.
  const doubt = canOperate && missingBenchmark(input);
  const warning = doubt && <Notice tone="warn">{doubt}</Notice>;

  function submit() {
    setSubmitted(true);
    if (invalid) focusFirstError();
    else if (dirty) save.mutate({ ...input, ifVersion: stored?.version ?? 0 });
  }

  function discard() {
    form.reset();
    setSubmitted(false);
    save.reset();
    if (!stored) router.push("/workloads");
  }

  return (
    <>
      <PageHeader
        title={stored?.name ?? "New workload"}
        actions={
          <>
            <ButtonLink href="/workloads" variant="ghost" icon={ChevronLeft}>
              All
            </ButtonLink>
            {stored && (
              <ButtonLink href={offersPath(stored.name)} prefetch={false} icon={Store}>
                Offers
              </ButtonLink>
            )}
            {stored && canOperateAll && <WorkloadActions name={stored.name} />}
          </>
        }
      />
      {session && !canOperate && <Notice>Only an operator can change a workload or read its scripts.</Notice>}
      {stored && <PausedNotice workload={stored} />}
      {stored && <RolloutNotice workload={stored} />}
      {!dirty && warning}
      {stored && <Tabs label="Workload views" options={TABS} value={tab} onChange={setTab} />}
      {stored && tab === "revisions" && <RevisionList workload={stored} />}
      {stored && tab === "endpoints" && <EndpointsPanel workload={stored} />}
      <Form aria-label="Workload" hidden={stored && tab !== "settings"} onSubmit={submit}>
        <fieldset disabled={!canOperate || saving} className="flex min-w-0 flex-col gap-3 md:gap-4">
          <EditorFields
            draft={form.values}
            errors={submitted ? errors : {}}
            stored={stored}
            showScripts={canOperate}
            onEdit={form.set}
          />
          {stored && <Enrolment workload={stored} />}
          {dirty && canOperate && (
            <SaveBar
              label={stored ? "Save" : "Create"}
              saving={saving}
              error={submitted && invalid ? "Correct the marked fields." : refusal}
              untouched={!form.dirty}
              onDiscard={discard}
            >
              {warning}
              {rollout && isUnderWay(rollout.state) && (
                <Notice>A change to what a worker runs ends the rollout that is under way.</Notice>
              )}
              {!saving && <ClashNotice labels={form.clashes.map((name) => inPageWords(name, LABELS))} />}
            </SaveBar>
          )}
        </fieldset>
      </Form>
    </>
  );
}
