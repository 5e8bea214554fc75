import { formatDateTime } from "@/app/_lib/format";
import { useWorkloads } from "@/app/_lib/units";
import { Checkbox } from "@/app/ui/checkbox";
import { Field } from "@/app/ui/field";
import { TextField } from "@/app/ui/input";
import { Select } from "@/app/ui/select";

const SPANS = [
  ["1h", "In an hour"],
  ["1d", "In a day"],
  ["7d", "In 7 days"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
] as const;

/** `choice` is a span, `latest` or `chosen`. `time` is in this browser's zone. */
export interface End {
  choice: "latest" | "chosen" | (typeof SPANS)[number][0];
  time: string;
}

/** For `expiresAt`. `ownEnd` is that of the maker's token, which a new one cannot outlive. Undefined if unfinished. */
export function expiryOf({ choice, time }: End, ownEnd: string | null): string | null | undefined {
  if (choice === "chosen") return new Date(time).toJSON() ?? undefined;
  return choice === "latest" ? ownEnd : choice;
}

type EndProps = { value: End; ownEnd: string | null; error?: string; onChange: (end: End) => void };

export function EndField({ value, ownEnd, error, onChange }: EndProps) {
  const isChosen = value.choice === "chosen";
  return (
    <>
      <Field
        label="Ends"
        error={!isChosen && error}
        hint={ownEnd && `Your own token ends on ${formatDateTime(ownEnd)}.`}
      >
        <Select
          value={value.choice}
          options={[["latest", ownEnd ? "With your own token" : "Never"], ...SPANS, ["chosen", "At a set time…"]]}
          onChange={(choice) => onChange({ ...value, choice })}
        />
      </Field>
      {isChosen && (
        <TextField
          type="datetime-local"
          label="Date and time"
          hint="In your time zone."
          error={error}
          value={value.time}
          onChange={(time) => onChange({ ...value, time })}
        />
      )}
    </>
  );
}

/** Null is the whole fleet. */
export function WorkloadsField({
  value,
  onChange,
}: {
  value: string[] | null;
  onChange: (names: string[] | null) => void;
}) {
  const workloads = useWorkloads().data?.workloads ?? [];
  if (workloads.length === 0) return null;
  const hint = value && "It sees nothing of the others, the settings, the bans or the account's credit.";
  return (
    <>
      <Field label="Workloads" hint={hint}>
        <Select
          value={value ? "some" : "all"}
          options={[
            ["all", "The whole fleet"],
            ["some", "Only some…"],
          ]}
          onChange={(reach) => onChange(reach === "all" ? null : [])}
        />
      </Field>
      {value && (
        <fieldset
          aria-label="Its workloads"
          className="flex max-h-48 min-w-0 shrink-0 flex-col overflow-y-auto rounded-md border px-3 py-1"
        >
          {workloads.map(({ name }) => (
            <Checkbox
              key={name}
              label={name}
              className="wrap-anywhere shrink-0"
              checked={value.includes(name)}
              onChange={(checked) => onChange(checked ? [...value, name] : value.filter((other) => other !== name))}
            />
          ))}
        </fieldset>
      )}
    </>
  );
}
