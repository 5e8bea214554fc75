import type { OfferFacts } from "../../../core/market/estimate";
import { unmeasured } from "../../../core/market/strata";
import type { Appetite } from "../../../core/market/survey";
import type { Opening } from "./basket";
import { deliberate } from "./plan";
import type { PlanInput } from "./plan-types";
import { shortlister } from "./shortlist";
import type { Outlook } from "./situation";

/** What the plan for this input takes from the market, and what would beat that. */
export function appetiteOf(input: PlanInput, { estimator, workload }: Outlook): Appetite {
  const { openings } = deliberate(input);
  const toChoice = shortlister(input);

  function ceilingAmong(places: Opening[], ideal: OfferFacts): number {
    const [choice] = toChoice({ ...ideal, offerId: 0, hostId: null, estimate: estimator.estimate(ideal) });
    const most = choice ? Math.max(0, ...places.map((opening) => opening.ceiling(choice))) : 0;
    // A bid is paid in full, however low the offer's floor.
    return workload.bid !== null && most < workload.bid ? 0 : most;
  }

  const gaps = openings.filter(({ fillsGap, takers }) => fillsGap && takers.length === 0);
  return {
    favourites: (runnersUp) => [
      ...new Set(
        openings.flatMap(({ takers }) => takers.slice(0, 1 + runnersUp).map((each) => each.candidate.offerId)),
      ),
    ],
    ceiling: (ideal) => ceilingAmong(openings, ideal),
    lacking: gaps.length > 0,
    anyUpTo: ceilingAmong(gaps, unmeasured(null)),
  };
}
