import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { capitalize } from "@/app/_lib/format";
import { api } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Checkbox } from "@/app/ui/checkbox";
import { CopyButton } from "@/app/ui/copy-button";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";
import { Notice } from "@/app/ui/notice";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import type { ChannelView } from "@/server/features/alerts/channels";
import { CHANNEL_KINDS, type ChannelKind, KILL_ALERTS, type KillAlerts } from "@/server/store/shapes/channel-kinds";
import { CONDITION_KINDS, type ConditionKind } from "@/server/store/shapes/condition-kinds";
import { KILL_LABELS, KIND_TEXTS } from "./channel-kinds";

const KEPT = "Saved. Leave empty to keep it";
const UNCHECKED_TEXT = { autoComplete: "off", autoCapitalize: "none", spellCheck: false };

const randomSecret = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** Adds a channel, or edits `channel`. */
export function ChannelDialog({ channel, onClose }: { channel?: ChannelView; onClose: () => void }) {
  const [kind, setKind] = useState<ChannelKind>(channel?.kind ?? "slack");
  const [name, setName] = useState(channel?.name ?? "");
  const [url, setUrl] = useState("");
  /** Null removes the one that is saved. */
  const [secret, setSecret] = useState<string | null>("");
  const [kills, setKills] = useState(channel?.kills ?? "none");
  const [muted, setMuted] = useState(channel?.muted ?? []);
  const texts = KIND_TEXTS[kind];

  const save = useMutation({
    mutationFn() {
      const fields = { name: name.trim() || texts.label, kills, muted, secret: secret === "" ? undefined : secret };
      return channel
        ? api.alerts.update.mutate({ ...fields, id: channel.id, url: url.trim() || undefined })
        : api.alerts.create.mutate({ ...fields, kind, url });
    },
    onSuccess: onClose,
    meta: { inlineError: true },
  });
  // The server names the field that it refuses.
  const [, badField, cause = ""] = /^(name|url|secret): (.*?)(?:; \w+: .*)?$/.exec(save.error?.message ?? "") ?? [];
  const errorOf = (field: string) => badField === field && capitalize(cause);

  function chooseKind(next: ChannelKind) {
    setKind(next);
    setSecret(next === "webhook" ? randomSecret() : "");
    save.reset();
  }

  return (
    <Dialog
      title={channel ? `Edit ${channel.name}` : "Add an alert channel"}
      description="The URL and any secret cannot be read back once saved."
      onClose={onClose}
      onSubmit={save.mutate}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" loading={save.isPending}>
            Save
          </Button>
        </>
      }
    >
      {save.error && !badField && <Notice tone="danger">{save.error.message}</Notice>}
      {!channel && (
        <Segmented
          label="Service"
          value={kind}
          options={CHANNEL_KINDS.map((value) => ({ value, label: KIND_TEXTS[value].label }))}
          onChange={chooseKind}
        />
      )}
      <Field label="Name" error={errorOf("name")}>
        <Input
          value={name}
          placeholder={texts.label}
          maxLength={60}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      <Field label={texts.urlLabel} hint={texts.urlHint} error={errorOf("url")}>
        <Input
          {...UNCHECKED_TEXT}
          inputMode="url"
          value={url}
          placeholder={channel ? KEPT : "https://"}
          onChange={(event) => setUrl(event.target.value)}
        />
      </Field>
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
              onChange={(event) => setSecret(event.target.value)}
            />
            {kind === "webhook" && secret && <CopyButton text={secret} what="signing secret" />}
            {kind === "ntfy" && channel?.hasSecret && (
              <Checkbox label="Remove" checked={secret === null} onChange={(remove) => setSecret(remove ? null : "")} />
            )}
          </div>
        </Field>
      )}
      <Field label="Kills to report">
        <Select value={kills} onChange={(event) => setKills(event.target.value as KillAlerts)}>
          {KILL_ALERTS.map((value) => (
            <option key={value} value={value}>
              {KILL_LABELS[value]}
            </option>
          ))}
        </Select>
      </Field>
      <ConditionChoices muted={muted} onChange={setMuted} />
    </Dialog>
  );
}

function ConditionChoices({ muted, onChange }: { muted: ConditionKind[]; onChange: (muted: ConditionKind[]) => void }) {
  const kinds = Object.keys(CONDITION_KINDS) as ConditionKind[];
  return (
    <details>
      <summary className="cursor-pointer font-medium text-xs max-md:py-3.5">
        Conditions to report: {muted.length === 0 ? "all" : `${kinds.length - muted.length} of ${kinds.length}`}
      </summary>
      <div className="mt-1 flex flex-col">
        {kinds.map((kind) => (
          <Checkbox
            key={kind}
            label={CONDITION_KINDS[kind].title}
            checked={!muted.includes(kind)}
            onChange={(wanted) => onChange(wanted ? muted.filter((other) => other !== kind) : [...muted, kind])}
          />
        ))}
      </div>
    </details>
  );
}
