import clsx from "clsx";
import { STATE_LOOKS } from "@/app/_instance/state-badge";
import { formatNumber } from "@/app/_lib/format";
import { TONE_TEXT } from "@/app/ui/tone";
import { summarize } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";
import { stateLabel } from "@/server/store/shapes/event-labels";
import { STATES, type State } from "@/server/store/shapes/states";

type StateFilterProps = { instances: readonly InstanceView[]; chosen: State[]; onChange: (states: State[]) => void };

/** The count in each state, as buttons that filter the list. */
export function StateFilter({ instances, chosen, onChange }: StateFilterProps) {
  const { counts } = summarize(instances);
  const notAllKilled = instances.some(({ state, killCode }) => stateLabel(state, killCode) !== stateLabel(state));
  return (
    <fieldset
      aria-label="Filter by state"
      className="flex min-w-0 gap-0.5 overflow-x-auto border-b px-1 [scrollbar-width:none] md:p-1.5"
    >
      {STATES.map((state) => {
        const { label, meaning, tone, icon: Icon } = STATE_LOOKS[state];
        const pressed = chosen.includes(state);
        const empty = counts[state] === 0;
        return (
          <button
            key={state}
            type="button"
            title={meaning}
            aria-pressed={pressed}
            onClick={() => onChange(pressed ? chosen.filter((other) => other !== state) : [...chosen, state])}
            className={clsx(
              "flex h-11 shrink-0 items-center gap-1.5 rounded-md px-2.5 text-xs -outline-offset-2 hover:bg-subtle aria-pressed:bg-accent/10 aria-pressed:inset-ring aria-pressed:inset-ring-accent/40 md:h-7",
              empty && "text-muted",
              empty && !pressed && "@max-[62rem]:hidden",
              state === "running" && "max-lg:order-first",
            )}
          >
            <Icon className={clsx("size-3.5", empty ? "opacity-60" : TONE_TEXT[tone])} />
            {state === "killed" && notAllKilled ? "Ended" : label}{" "}
            <span className={clsx(!empty && "font-semibold")}>{formatNumber(counts[state])}</span>
          </button>
        );
      })}
    </fieldset>
  );
}
