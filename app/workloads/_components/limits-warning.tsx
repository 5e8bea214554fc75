import { isUsedUp, LIMIT_NAMES, timeUsed } from "@/app/_instance/limits";
import { plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { readNumber } from "@/app/_lib/number-text";
import type { Workload } from "@/app/_lib/trpc";
import { useNow } from "@/app/_lib/use-now";
import { Notice } from "@/app/ui/notice";
import type { Draft, TextName } from "./draft";
import { unitOf } from "./labels";

type LimitsWarningProps = { draft: Draft; stored: Workload; spent: number | undefined };

/** Says when a changed limit is already used up. The cost of a rental is taken at its full price, and so may be too high. */
export function LimitsWarning({ draft, stored, spent }: LimitsWarningProps) {
  const now = useNow();
  const live = useInstances()?.filter(({ workload, state }) => workload === stored.name && state !== "killed") ?? [];
  function changed(name: TextName, saved: number | null) {
    const { value } = readNumber(draft[name], undefined, unitOf(name, draft.unit));
    return value === saved ? undefined : value;
  }
  const limits = Object.fromEntries(LIMIT_NAMES.map((name) => [name, changed(`limits.${name}`, stored.limits[name])]));
  const budget = changed("budget", stored.budget);
  const isSpent = budget !== undefined && spent !== undefined && spent >= budget;
  const doomed = live.filter((instance) => {
    const used = timeUsed(instance, now);
    return isSpent || isUsedUp(limits, { ...used, maxDollars: used.maxHours * instance.dphTotal });
  });
  if (doomed.length === 0) return null;
  return (
    <Notice
      tone="danger"
      className="col-span-full"
      title={`Saving this destroys up to ${plural(doomed.length, "instance")} at once.`}
    >
      They are past the new limit already, and get no drain.
    </Notice>
  );
}
