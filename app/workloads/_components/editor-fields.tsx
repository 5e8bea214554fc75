import { FilterEditor } from "@/app/_filter/filter-editor";
import { LIMIT_FIELDS, LIMIT_NAMES } from "@/app/_instance/limits";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import { useLive } from "@/app/_lib/live";
import type { Workload } from "@/app/_lib/trpc";
import { Field } from "@/app/ui/field";
import { type InputProps, TextField } from "@/app/ui/input";
import { NumberField } from "@/app/ui/number-field";
import { Section } from "@/app/ui/section";
import { Select } from "@/app/ui/select";
import { Textarea } from "@/app/ui/textarea";
import { LINKED_SELF_STOP_MINUTES } from "@/server/store/shapes/link";
import { DEFAULT_DEADLINES } from "@/server/store/shapes/states";
import { type Draft, type Errors, PHASES, type TextName } from "./draft";
import { LABELS, unitOf } from "./labels";
import { LimitsWarning } from "./limits-warning";
import { spentInWords, useSpent } from "./spent-so-far";
import { Variables } from "./variables";

type Labelled = TextName & keyof typeof LABELS;

type EditorFieldsProps = {
  draft: Draft;
  errors: Errors;
  stored: Workload | undefined;
  /** The server sends scripts to operators only, since they can hold secrets. */
  showScripts: boolean;
  onEdit: (edit: Partial<Draft>) => void;
};

const PAIRS = "grid gap-x-6 gap-y-4 sm:grid-cols-2";
const LAUNCHES = [
  ["ssh", "With SSH"],
  ["args", "Without SSH (args)"],
] as const;
const LAUNCH_HINTS = {
  ssh: "Vast adds an SSH server to the image. That fails on some, such as Alpine.",
  args: "The image runs as it is, and needs only sh. Its rentals have no SSH, so they need PUBLIC_URL.",
};
const AS_TYPED = { spellCheck: false, autoCapitalize: "none", autoComplete: "off" };

export function EditorFields({ draft, errors, stored, showScripts, onEdit }: EditorFieldsProps) {
  const isDialled = useLive(({ status }) => status?.workerLink === "ssh") && draft.launch === "ssh";
  const spent = useSpent(stored?.name);
  const unit = draft.unit.trim() || "units";
  const bind = (name: TextName) => ({
    value: draft[name],
    onChange: (text: string) => onEdit({ [name]: text } as Record<TextName, string>),
  });
  const text = (name: Labelled, hint?: string, props?: InputProps) => (
    <TextField label={LABELS[name]} hint={hint} error={errors[name]} {...AS_TYPED} {...bind(name)} {...props} />
  );
  const script = (name: Labelled, hint: string) => (
    <Field label={LABELS[name]} hint={hint} error={errors[name]}>
      <Textarea
        {...AS_TYPED}
        {...bind(name)}
        rows={2}
        className="field-sizing-content max-h-96 min-h-13 font-mono md:text-xs md:leading-5"
      />
    </Field>
  );
  const bindNumber = (name: TextName) => ({ unit: unitOf(name, draft.unit), error: errors[name], ...bind(name) });
  const number = (name: Labelled, hint?: string, placeholder?: string) => (
    <NumberField key={name} label={LABELS[name]} {...{ hint, placeholder }} {...bindNumber(name)} />
  );

  return (
    <>
      <Section title="Basics">
        <div className={PAIRS}>
          {!stored && text("name", "It cannot be changed later.", { maxLength: 64 })}
          {text("image", "The Docker image that each rental runs.", {
            placeholder: "e.g. ghcr.io/you/worker:1.0",
          })}
          <Field label={LABELS.launch} hint={LAUNCH_HINTS[draft.launch]}>
            <Select value={draft.launch} options={LAUNCHES} onChange={(launch) => onEdit({ launch })} />
          </Field>
          {text("unit", "In the plural, such as proofs or frames.", {
            maxLength: 32,
            placeholder: "units",
          })}
          {number("diskGb", "Fixed for a rental's life, and billed while it is stopped too.")}
          {number("dataGb", "Fetched before work starts. It prices and times a boot.", "0")}
        </div>
      </Section>
      <Section
        title="Machines"
        description="The offers that a search shows first, and the only ones that the autopilot rents."
      >
        <FilterEditor filter={draft.filter} onChange={(filter) => onEdit({ filter })} />
      </Section>
      <Section title="Benchmark and price" description="An instance that benchmarks below its minimum rate is killed.">
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {number("maxCostPerUnit", "Sets a minimum rate from each rental's price.", "None")}
          {number("minRate", "One rate for every rental. It overrides the cost.", "None")}
          {number("bid", "Makes rentals interruptible. It excludes the disk.", "On demand")}
        </div>
      </Section>
      <Section
        title="Limits"
        description="At a limit a rental is destroyed, with its disk. Changes also apply to live instances, at once."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-4 sm:gap-x-6">
          {LIMIT_NAMES.map((name) => number(`limits.${name}`, LIMIT_FIELDS[name].hint, "None"))}
          {number("budget", `For all its rentals ever. ${spentInWords(spent)}`, "None")}
          {stored && <LimitsWarning draft={draft} stored={stored} spent={spent} />}
        </div>
      </Section>
      {showScripts && (
        <Section title="Commands" description="Shell commands, run in the container by the manager's worker script.">
          <div className="flex flex-col gap-4">
            {script(
              "commands.setup",
              "Runs until it succeeds once. It may write its progress, 0 to 1, to $PROGRESS_FILE.",
            )}
            {script("commands.benchmark", `Its last line of output is the rate, in ${unit} an hour.`)}
            {script(
              "commands.run",
              "Restarted if it ends, and sent SIGTERM on a drain. It may write its count of finished units to $COMPLETED_FILE.",
            )}
            {script(
              "onstart",
              "For an image that reports to the manager by itself. It replaces the worker script, so the commands above do not run.",
            )}
          </div>
        </Section>
      )}
      <Section
        title="Tasks"
        description="Commands submitted on the Tasks page or by API. A workload for tasks needs no run command and no benchmark."
      >
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {number("taskSlots", "On one worker. Each sees its own $TASK_SLOT, from 0.", "1")}
        </div>
      </Section>
      <Section
        title="Health check"
        description="Run in the container by the worker script. A worker is ready only while it passes. A failing one has its run restarted, and is killed if that does not help."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-4 sm:gap-x-6">
          {text("health.port", "Inside the container.", { inputMode: "numeric", placeholder: "None" })}
          {text("health.path", "It must not answer with an error.", { placeholder: "e.g. /health" })}
          {number("health.intervalSeconds", undefined, "10")}
          {number("health.failures", "So many make it unhealthy.", "3")}
          {showScripts && (
            <div className="col-span-full">
              {script("health.command", "In place of a port. It passes by exiting with 0.")}
            </div>
          )}
        </div>
      </Section>
      <Variables draft={draft} errors={errors} onEdit={onEdit} />
      <Section
        title="Deadlines"
        description="An instance that stays longer in a state is killed. A longer deadline applies to live instances at once, and a shorter one from their next state or heartbeat."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-3 sm:gap-x-6">
          {PHASES.map((phase) => (
            <NumberField
              key={phase}
              label={STATE_LOOKS[phase].label}
              hint={phase === "running" ? "Silence between heartbeats" : STATE_LOOKS[phase].meaning}
              placeholder={String(DEFAULT_DEADLINES[phase] / 60)}
              {...bindNumber(`deadlines.${phase}`)}
            />
          ))}
        </div>
      </Section>
      <Section title="Network">
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {text("ports", "Vast maps each to a public port.", { placeholder: "e.g. 8080, 9000/udp" })}
          {text("statusUrl", "Read inside the container, for the instance's page.", {
            inputMode: "url",
            placeholder: "None",
          })}
          {number(
            "selfStopMinutes",
            "A worker stops its own rental after this long without the manager.",
            isDialled ? String(LINKED_SELF_STOP_MINUTES) : "Never",
          )}
        </div>
      </Section>
      <Section
        title="Registry login"
        description="For a private image. The machine's host can read it, so use a read-only token."
      >
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {text("registry.server", undefined, { placeholder: "The image's registry" })}
          {text("registry.username", stored?.registry ? "Clear it to remove the login." : undefined)}
          {text("registry.password", undefined, {
            type: "password",
            autoComplete: "new-password",
            placeholder: stored?.registry ? "Stored. Type to replace" : "",
          })}
        </div>
      </Section>
    </>
  );
}
