import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { Button } from "@/app/ui/button";
import { ClashNotice } from "@/app/ui/clash-notice";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Form } from "@/app/ui/form";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { focusFirstError, SaveBar } from "@/app/ui/save-bar";
import { Section } from "@/app/ui/section";
import { Switch } from "@/app/ui/switch";
import { SETTING_WORDS, type Settings, settingsSchema } from "@/server/store/shapes/settings";
import { CapUse } from "./cap-use";
import { HINTS, type NumberSetting, SPENDING_PRESETS } from "./fields";
import { ReapPreview } from "./reap-preview";

export function SettingsForm({ stored }: { stored: Settings }) {
  const { session, canOperate } = useSession();
  const form = useEdits(stored, settingsSchema.shape, SETTING_WORDS);
  const [confirming, setConfirming] = useState(false);
  const update = useMutation(trpc.settings.update.mutationOptions({ meta: { inlineError: true } }));

  const { maxDph, maxInstances, reapUnregistered, retentionDays } = form.values;
  const reaps = form.changes.reapUnregistered === true;
  const forgets = retentionDays < stored.retentionDays;

  function discard() {
    update.reset();
    form.reset();
  }

  async function save() {
    queryClient.setQueryData(trpc.settings.get.queryKey(), await update.mutateAsync(form.changes));
    discard();
    toast.success("Settings saved");
  }

  function submit() {
    if (!form.valid) focusFirstError();
    else if (reaps || forgets) setConfirming(true);
    // A failure is shown from `update.error`.
    else if (form.dirty) save().catch(() => {});
  }

  const fieldsOf = (...names: NumberSetting[]) => (
    <div className="grid gap-x-6 gap-y-4 sm:grid-cols-2">
      {names.map((name) => (
        <NumberField key={name} {...SETTING_WORDS[name]} hint={HINTS[name]} {...form.bindNumber(name)} />
      ))}
    </div>
  );

  const presets = Object.entries(SPENDING_PRESETS).map(([title, values]) => (
    <Button key={title} size="sm" onClick={() => form.set(values)}>
      {title}
    </Button>
  ));

  return (
    <Form aria-label="Settings" onSubmit={submit}>
      <fieldset disabled={!canOperate} className="flex min-w-0 flex-col gap-3 md:gap-4">
        {session && !canOperate && <Notice>Only an operator can change settings.</Notice>}
        <Section
          title="Spending"
          actions={
            canOperate && (
              <>
                <span className="text-muted text-xs">Presets</span>
                {presets}
              </>
            )
          }
        >
          <CapUse maxDph={maxDph} maxInstances={maxInstances} />
          {fieldsOf("maxDph", "maxInstances", "dailyBudget", "lowCreditHours")}
        </Section>
        <Section title="Health">
          <div className="flex flex-col gap-4">
            {fieldsOf("graceSeconds", "idleWarnMinutes", "autoBanHours")}
            <Switch
              label={SETTING_WORDS.reapUnregistered.label}
              hint="Any rental on the Vast account that no manager made, and that has not registered within 15 minutes. Leave it off if you also rent by hand."
              checked={reapUnregistered}
              onChange={form.bind("reapUnregistered").onChange}
            />
            {reapUnregistered && <ReapPreview />}
          </div>
        </Section>
        <Section title="Endpoints">{fieldsOf("endpointLagSeconds")}</Section>
        <Section title="History">{fieldsOf("retentionDays")}</Section>
        {form.dirty && (
          <SaveBar saving={update.isPending} error={update.error?.message} onDiscard={discard}>
            <ClashNotice labels={form.clashes.map((name) => SETTING_WORDS[name].label)} />
          </SaveBar>
        )}
      </fieldset>
      {confirming && (
        <ConfirmDialog
          danger
          title={reaps ? "Destroy unregistered rentals?" : "Delete older history?"}
          description={reaps && "This also applies to whatever is rented by hand on this account from now on."}
          confirmLabel={reaps ? "Turn on and save" : "Delete and save"}
          onConfirm={save}
          onClose={() => setConfirming(false)}
        >
          {reaps && <ReapPreview />}
          {forgets && (
            <Notice
              tone="danger"
              title={`History is cut from ${stored.retentionDays} to ${plural(retentionDays, "day")}.`}
            >
              Older events and killed instances, with their logs, are deleted for good within the hour.
            </Notice>
          )}
          {update.error && (
            <Notice tone="danger" title="Not saved.">
              {update.error.message}
            </Notice>
          )}
        </ConfirmDialog>
      )}
    </Form>
  );
}
