import { useMutation } from "@tanstack/react-query";
import { capitalize } from "@/app/_lib/format";
import { MERGED } from "@/app/_lib/page-words";
import { api, errorCode, queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { Checkbox } from "@/app/ui/checkbox";
import { ClashNotice } from "@/app/ui/clash-notice";
import { CopyButton } from "@/app/ui/copy-button";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Input, TextField } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import type { ChannelView } from "@/server/features/alerts/channels";
import { CHANNEL_KINDS, type ChannelKind, KILL_ALERTS } from "@/server/store/shapes/channel-kinds";
import { MUTABLE_KINDS, type MutableKind } from "@/server/store/shapes/condition-kinds";
import { KILL_LABELS, KIND_TEXTS } from "./channel-kinds";

const KEPT = "Saved. Leave empty to keep it";
const UNCHECKED_TEXT = { autoComplete: "off", autoCapitalize: "none", spellCheck: false };

const randomSecret = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

const CONDITIONS = Object.keys(MUTABLE_KINDS) as MutableKind[];
const LABELS: Record<string, string> = { name: "Name", kills: "Kills to report" };

/** A null `secret` removes the one that is saved. Each condition is a field, so that two people's choices merge. */
type Draft = Pick<ChannelView, "kind" | "name" | "kills"> & { url: string; secret: string | null } & Muted;
type Muted = Partial<Record<MutableKind, boolean>>;
const BLANK: Draft = { kind: "slack", name: "", kills: "none", url: "", secret: "" };

/** Adds a channel, or edits `channel`. */
export function ChannelDialog({ channel, onClose }: { channel?: ChannelView; onClose: () => void }) {
  const savedMutes: Muted = Object.fromEntries(
    CONDITIONS.map((kind) => [kind, channel?.muted.includes(kind) ?? false]),
  );
  const form = useEdits<Draft>({ ...BLANK, ...channel, ...savedMutes });
  const { kind, name, url, secret, kills } = form.values;
  const muted = CONDITIONS.filter((condition) => form.values[condition]);
  const texts = KIND_TEXTS[kind];

  const save = useMutation({
    mutationFn() {
      const given = { name: name.trim() || texts.label, secret: secret === "" ? undefined : secret, kills, muted };
      if (!channel) return api.alerts.create.mutate({ ...given, kind, url });
      const { id, version } = channel;
      return api.alerts.update.mutate({ ...given, id, ifVersion: version, url: url.trim() || undefined });
    },
    onSuccess: onClose,
    onError: () => void queryClient.invalidateQueries(trpc.alerts.list.queryFilter()),
    meta: { inlineError: true },
  });
  // The server names the field that it refuses.
  const [, badField, cause = ""] = /^(name|url|secret): (.*?)(?:; \w+: .*)?$/.exec(save.error?.message ?? "") ?? [];
  const errorOf = (field: string) => badField === field && capitalize(cause);

  function chooseKind(kind: ChannelKind) {
    form.set({ kind, secret: kind === "webhook" ? randomSecret() : "" });
    save.reset();
  }

  return (
    <Dialog
      title={channel ? `Edit ${channel.name}` : "Add an alert channel"}
      description="The URL and any secret cannot be read back once saved."
      onClose={onClose}
      submit={{ label: "Save", run: save.mutate, loading: save.isPending }}
    >
      {save.error && !badField && (
        <Notice tone="danger">
          {save.error.message} {errorCode(save.error) === "CONFLICT" && MERGED}
        </Notice>
      )}
      <ClashNotice labels={form.clashes.flatMap((field) => LABELS[field] ?? [])} />
      {!channel && (
        <Segmented
          label="Service"
          value={kind}
          options={CHANNEL_KINDS.map((value) => ({ value, label: KIND_TEXTS[value].label }))}
          onChange={chooseKind}
        />
      )}
      <TextField label="Name" error={errorOf("name")} placeholder={texts.label} maxLength={60} {...form.bind("name")} />
      <TextField
        label={texts.urlLabel}
        hint={texts.urlHint}
        error={errorOf("url")}
        inputMode="url"
        placeholder={channel ? KEPT : "https://"}
        {...UNCHECKED_TEXT}
        {...form.bind("url")}
      />
      {(kind === "webhook" || kind === "ntfy") && (
        <Field
          label={kind === "webhook" ? "Signing secret" : "Access token"}
          hint={
            kind === "webhook"
              ? "Copy it to the receiver, which checks each post's signature."
              : "Only for a protected topic."
          }
          error={errorOf("secret")}
        >
          <div className="flex items-center gap-2">
            <Input
              {...UNCHECKED_TEXT}
              value={secret ?? ""}
              disabled={secret === null}
              placeholder={channel?.hasSecret && secret !== null ? KEPT : undefined}
              onChange={(secret) => form.set({ secret })}
            />
            {kind === "webhook" && secret && <CopyButton text={secret} what="signing secret" />}
            {kind === "ntfy" && channel?.hasSecret && (
              <Checkbox
                label="Remove"
                checked={secret === null}
                onChange={(on) => form.set({ secret: on ? null : "" })}
              />
            )}
          </div>
        </Field>
      )}
      <Field label="Kills to report">
        <Select options={KILL_ALERTS.map((value) => [value, KILL_LABELS[value]])} {...form.bind("kills")} />
      </Field>
      <ConditionChoices muted={muted} onChange={form.set} />
    </Dialog>
  );
}

function ConditionChoices({ muted, onChange }: { muted: MutableKind[]; onChange: (change: Muted) => void }) {
  return (
    <details>
      <summary className="cursor-pointer font-medium text-xs max-md:py-3.5">
        Conditions to report:{" "}
        {muted.length === 0 ? "all" : `${CONDITIONS.length - muted.length} of ${CONDITIONS.length}`}
      </summary>
      <div className="mt-1 flex flex-col">
        {CONDITIONS.map((kind) => (
          <Checkbox
            key={kind}
            label={MUTABLE_KINDS[kind].title}
            checked={!muted.includes(kind)}
            onChange={(wanted) => onChange({ [kind]: !wanted })}
          />
        ))}
      </div>
    </details>
  );
}
