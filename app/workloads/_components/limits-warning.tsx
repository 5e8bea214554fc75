import { plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { readNumber } from "@/app/_lib/number-text";
import type { Workload } from "@/app/_lib/trpc";
import { useNow } from "@/app/_lib/use-now";
import { Notice } from "@/app/ui/notice";
import type { Draft } from "./draft";
import { useSpent } from "./spent-so-far";

/** Says when a changed limit is already used up. The cost of a rental is taken at its full price, and so may be too high. */
export function LimitsWarning({ draft, stored }: { draft: Draft; stored: Workload }) {
  const [now, spent] = [useNow(), useSpent(stored.name)];
  const live = useInstances()?.filter(({ workload, state }) => workload === stored.name && state !== "killed") ?? [];
  function isUsedUp(text: string, saved: number | null, used: number | undefined) {
    const { value } = readNumber(text);
    return value !== undefined && value !== saved && used !== undefined && used >= value;
  }
  const { maxHours, maxDollars, idleMinutes } = stored.limits;
  const doomed = live.filter(({ createdAt, dphTotal, idleSince }) => {
    const hours = (now - Date.parse(createdAt)) / 3_600_000;
    return (
      isUsedUp(draft["limits.maxHours"], maxHours, hours) ||
      isUsedUp(draft["limits.maxDollars"], maxDollars, hours * dphTotal) ||
      isUsedUp(
        draft["limits.idleMinutes"],
        idleMinutes,
        idleSince ? (now - Date.parse(idleSince)) / 60_000 : undefined,
      ) ||
      isUsedUp(draft.budget, stored.budget, spent)
    );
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
