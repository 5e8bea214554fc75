import { FilterEditor } from "@/app/_filter/filter-editor";
import { LIMIT_FIELDS, LIMIT_NAMES } from "@/app/_instance/limits";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import type { Workload } from "@/app/_lib/trpc";
import { Field } from "@/app/ui/field";
import { type InputProps, TextField } from "@/app/ui/input";
import { NumberField } from "@/app/ui/number-field";
import { Section } from "@/app/ui/section";
import { Select } from "@/app/ui/select";
import { Textarea } from "@/app/ui/textarea";
import { DEFAULT_DEADLINES } from "@/server/store/shapes/states";
import { type Draft, type Errors, PHASES, type TextName } from "./draft";
import { LimitsWarning } from "./limits-warning";
import { spentInWords, useSpent } from "./spent-so-far";
import { Variables } from "./variables";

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
  args: "The image runs as it is, and needs only sh. Its rentals have no SSH.",
};
const AS_TYPED = { spellCheck: false, autoCapitalize: "none", autoComplete: "off" };

export function EditorFields({ draft, errors, stored, showScripts, onEdit }: EditorFieldsProps) {
  const spent = useSpent(stored?.name);
  const unit = draft.unit.trim() || "units";
  const bind = (name: TextName) => ({ value: draft[name], onChange: (text: string) => onEdit({ [name]: text }) });
  const text = (name: TextName, label: string, hint?: string, props?: InputProps) => (
    <TextField {...{ label, hint }} error={errors[name]} {...AS_TYPED} {...bind(name)} {...props} />
  );
  const script = (name: TextName, label: string, hint: string) => (
    <Field label={label} hint={hint} error={errors[name]}>
      <Textarea
        {...AS_TYPED}
        {...bind(name)}
        rows={2}
        className="field-sizing-content max-h-96 min-h-13 font-mono md:text-xs md:leading-5"
      />
    </Field>
  );
  const number = (name: TextName, label: string, unit: string, hint?: string, placeholder?: string) => (
    <NumberField key={name} {...{ label, unit, hint, placeholder }} error={errors[name]} {...bind(name)} />
  );

  return (
    <>
      <Section title="Basics">
        <div className={PAIRS}>
          {!stored && text("name", "Name", "It cannot be changed later.", { maxLength: 64 })}
          {text("image", "Image", "The Docker image that each rental runs.", {
            placeholder: "e.g. ghcr.io/you/worker:1.0",
          })}
          <Field label="Launch" hint={LAUNCH_HINTS[draft.launch]}>
            <Select value={draft.launch} options={LAUNCHES} onChange={(launch) => onEdit({ launch })} />
          </Field>
          {text("unit", "Unit of work", "In the plural, such as proofs or frames.", {
            maxLength: 32,
            placeholder: "units",
          })}
          {number("diskGb", "Disk", "GB", "Fixed for a rental's life, and billed while it is stopped too.")}
          {number("dataGb", "Data to download", "GB", "Fetched before work starts. It prices and times a boot.", "0")}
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
          {number("maxCostPerUnit", "Max cost per unit", "$", "Sets a minimum rate from each rental's price.", "None")}
          {number("minRate", "Minimum rate", `${unit}/h`, "One rate for every rental. It overrides the cost.", "None")}
          {number("bid", "Bid", "$/h", "Makes rentals interruptible. It excludes the disk.", "On demand")}
        </div>
      </Section>
      <Section
        title="Limits"
        description="At a limit a rental is destroyed, with its disk. Changes also apply to live instances, at once."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-4 sm:gap-x-6">
          {LIMIT_NAMES.map((name) => {
            const { label, unit, hint } = LIMIT_FIELDS[name];
            return number(`limits.${name}`, label, unit, hint, "None");
          })}
          {number("budget", "Budget", "$", `For all its rentals ever. ${spentInWords(spent)}`, "None")}
          {stored && <LimitsWarning draft={draft} stored={stored} spent={spent} />}
        </div>
      </Section>
      {showScripts && (
        <Section title="Commands" description="Shell commands, run in the container by the manager's worker script.">
          <div className="flex flex-col gap-4">
            {script(
              "commands.setup",
              "Setup command",
              "Runs until it succeeds once. It may write its progress, 0 to 1, to $PROGRESS_FILE.",
            )}
            {script(
              "commands.benchmark",
              "Benchmark command",
              `Its last line of output is the rate, in ${unit} an hour.`,
            )}
            {script(
              "commands.run",
              "Run command",
              "Restarted if it ends, and sent SIGTERM on a drain. It may write its count of finished units to $COMPLETED_FILE.",
            )}
            {script(
              "onstart",
              "Start-up script",
              "For an image that reports to the manager by itself. It replaces the worker script, so the commands above do not run.",
            )}
          </div>
        </Section>
      )}
      <Section
        title="Health check"
        description="Run in the container by the worker script. A worker is ready only while it passes. A failing one has its run restarted, and is killed if that does not help."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-4 sm:gap-x-6">
          {text("health.port", "HTTP port", "Inside the container.", { inputMode: "numeric", placeholder: "None" })}
          {text("health.path", "Path", "It must not answer with an error.", { placeholder: "e.g. /health" })}
          {number("health.intervalSeconds", "Check every", "s", undefined, "10")}
          {number("health.failures", "Failures in a row", "", "So many make it unhealthy.", "3")}
          {showScripts && (
            <div className="col-span-full">
              {script("health.command", "Health command", "In place of a port. It passes by exiting with 0.")}
            </div>
          )}
        </div>
      </Section>
      <Variables variables={draft.variables} errors={errors} onChange={(variables) => onEdit({ variables })} />
      <Section
        title="Deadlines"
        description="An instance that stays longer in a state is killed. Changes also apply to live instances."
      >
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 sm:grid-cols-3 sm:gap-x-6">
          {PHASES.map((phase) =>
            number(
              `deadlines.${phase}`,
              STATE_LOOKS[phase].label,
              "min",
              phase === "running" ? "Silence between heartbeats" : STATE_LOOKS[phase].meaning,
              String(DEFAULT_DEADLINES[phase] / 60),
            ),
          )}
        </div>
      </Section>
      <Section title="Network">
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {text("ports", "Open ports", "Vast maps each to a public port.", { placeholder: "e.g. 8080, 9000/udp" })}
          {text("statusUrl", "Status URL", "Read inside the container, for the instance's page.", {
            inputMode: "url",
            placeholder: "None",
          })}
          {number(
            "selfStopMinutes",
            "Self-stop after",
            "min",
            "A worker stops its own rental after this long without the manager.",
            "Never",
          )}
        </div>
      </Section>
      <Section
        title="Registry login"
        description="For a private image. The machine's host can read it, so use a read-only token."
      >
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-3">
          {text("registry.server", "Registry", undefined, { placeholder: "The image's registry" })}
          {text("registry.username", "Username", stored?.registry ? "Clear it to remove the login." : undefined)}
          {text("registry.password", "Password or token", undefined, {
            type: "password",
            autoComplete: "new-password",
            placeholder: stored?.registry ? "Stored. Type to replace" : "",
          })}
        </div>
      </Section>
    </>
  );
}
