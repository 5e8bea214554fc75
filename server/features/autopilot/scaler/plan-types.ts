import type { Budget } from "../../../core/fleet/budgets";
import type { Estimate, OfferFacts } from "../../../core/market/estimate";
import type { MeasuredKind } from "../../../core/market/hardware";
import type { Need, Worker } from "./capacity";
import type { CrewSize } from "./crew-size";

export interface Candidate extends OfferFacts {
  offerId: number;
  hostId: number | null;
  estimate: Estimate;
}

export interface PlanInput {
  need: Need;
  /** Where the need comes from a queue of tasks. `typicalBootHours` sets an offer's estimate against the measured boot. */
  backlog?: (Omit<CrewSize, "instances"> & { typicalBootHours: number }) | null;
  workers: readonly Worker[];
  /** Offers that pass the workload's filter, on machines that may be rented. */
  candidates: readonly Candidate[];
  /** The hardware that the workload has measured. */
  kinds: readonly MeasuredKind[];
  /** What to say if none of them will do, where the search knows better. */
  whyNoOffers?: string;
  /** What the tightest of the workload's and the account's caps leaves. */
  room: { dph: number; instances: number };
  /** Which of them that is: the name of the one on dollars, and what to say once the one on instances is reached. */
  bounds?: { dph: string; instances: string };
  budgets?: readonly Budget[];
  /** Capacity to keep beyond the need, against the next lost worker. */
  spareRate: number;
  /** False while there is no work to grow for. The minimum size is still kept. */
  grow: boolean;
  rollingOut?: boolean;
  /** Why nothing may be rented, or null. */
  rentalsBlocked: string | null;
  /** Why nothing may be removed, as a clause, or null. */
  removalsBlocked: string | null;
}
