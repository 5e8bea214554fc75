import type { Offer } from "../../vast/types";

export interface MarketOffer extends Offer {
  badHost: boolean;
  banReason: string | null;
  /** This machine's latest believable benchmark with this GPU model and count. */
  knownRate: number | null;
}
