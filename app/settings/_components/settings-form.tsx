import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { numberText, readEntry } from "@/app/_lib/number-text";
import { useSession } from "@/app/_lib/session";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { focusFirstError, SaveBar } from "@/app/ui/save-bar";
import { Section } from "@/app/ui/section";
import { Switch } from "@/app/ui/switch";
import { type Settings, settingsSchema } from "@/server/store/shapes/settings";
import { CapUse } from "./cap-use";
import { FIELDS, type Group, type NumberSetting, SPENDING_PRESETS } from "./fields";
import { ReapPreview } from "./reap-preview";

const NAMES = Object.keys(FIELDS) as NumberSetting[];

/** Holds and sends only what was edited, so that it never undoes someone else's change to another setting. */
export function SettingsForm({ stored }: { stored: Settings }) {
  const { session, canOperate } = useSession();
  const [edits, setEdits] = useState<Partial<Record<NumberSetting, string>>>({});
  const [reapEdit, setReapEdit] = useState<boolean>();
  const [confirming, setConfirming] = useState(false);
  const update = useMutation(trpc.settings.update.mutationOptions({ meta: { inlineError: true } }));

  const textOf = (name: NumberSetting) => edits[name] ?? numberText(stored[name]);
  const read = (name: NumberSetting) => readEntry(textOf(name), settingsSchema.shape[name]);
  const changed = NAMES.filter((name) => read(name).value !== stored[name]);
  const invalid = changed.some((name) => read(name).error);
  const reaps = reapEdit ?? stored.reapUnregistered;
  const reapChanged = reaps !== stored.reapUnregistered;
  const dirty = changed.length > 0 || reapChanged;

  function discard() {
    update.reset();
    setEdits({});
    setReapEdit(undefined);
  }

  async function save() {
    const numbers = Object.fromEntries(changed.map((name) => [name, read(name).value]));
    const saved = await update.mutateAsync({ ...numbers, ...(reapChanged && { reapUnregistered: reaps }) });
    queryClient.setQueryData(trpc.settings.get.queryKey(), saved);
    discard();
    toast.success("Settings saved");
  }

  function submit() {
    if (invalid) focusFirstError();
    else if (reaps && reapChanged) setConfirming(true);
    // A failure is shown from `update.error`.
    else if (dirty) save().catch(() => {});
  }

  const fieldsOf = (group: Group) => (
    <div className="grid gap-x-6 gap-y-4 sm:grid-cols-2">
      {NAMES.filter((name) => FIELDS[name].group === group).map((name) => (
        <NumberField
          key={name}
          label={FIELDS[name].label}
          unit={FIELDS[name].unit}
          hint={FIELDS[name].hint}
          value={textOf(name)}
          error={read(name).error}
          onChange={(text) => setEdits({ ...edits, [name]: text })}
        />
      ))}
    </div>
  );

  const presets = Object.entries(SPENDING_PRESETS).map(([title, values]) => (
    <Button
      key={title}
      size="sm"
      onClick={() =>
        setEdits({
          ...edits,
          ...Object.fromEntries(Object.entries(values).map(([name, value]) => [name, numberText(value)])),
        })
      }
    >
      {title}
    </Button>
  ));

  return (
    <form
      aria-label="Settings"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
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
          <CapUse
            maxDph={read("maxDph").value ?? stored.maxDph}
            maxInstances={read("maxInstances").value ?? stored.maxInstances}
          />
          {fieldsOf("Spending")}
        </Section>
        <Section title="Health">
          <div className="flex flex-col gap-4">
            {fieldsOf("Health")}
            <Switch
              label="Destroy unregistered instances"
              hint="Any instance on the Vast account that no manager rented, and that has not registered within 15 minutes. Leave it off if you also rent by hand."
              checked={reaps}
              onChange={setReapEdit}
            />
            {reaps && <ReapPreview />}
          </div>
        </Section>
        <Section title="History">{fieldsOf("History")}</Section>
        {dirty && <SaveBar saving={update.isPending} error={update.error?.message} onDiscard={discard} />}
      </fieldset>
      {confirming && (
        <ConfirmDialog
          danger
          title="Destroy unregistered instances?"
          description="This also applies to whatever is rented by hand on this account from now on."
          confirmLabel="Turn on and save"
          onConfirm={save}
          onClose={() => setConfirming(false)}
        >
          <ReapPreview />
          {update.error && (
            <Notice tone="danger" title="Not saved.">
              {update.error.message}
            </Notice>
          )}
        </ConfirmDialog>
      )}
    </form>
  );
}
