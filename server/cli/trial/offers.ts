import type { Clock } from "../../lib/clock";
import type { VastClient } from "../../vast/client";
import { matches } from "../../vast/filter/match";
import type { OfferQuery } from "../../vast/filter/parse";
import { narrowByPrice, parseRows } from "../../vast/narrow";
import type { Offer } from "../../vast/types";
import { LONGEST_BILLED_MS, TRIAL_PRICING } from "./terms";

const { diskGb } = TRIAL_PRICING;
/** Enough to have one left if some are taken, end too soon, or charge dearly for traffic. */
const WANTED = 8;

/** Cheapest first. Unless `narrowed`, they are only the cheapest of a sample. */
export async function cheapestOffers(vast: VastClient, clock: Clock, query: OfferQuery) {
  const { listed, complete, through } = await narrowByPrice(
    (band, limit) => vast.search(band, TRIAL_PRICING, limit),
    { disk_space: { gte: diskGb }, ...query },
    { diskGb, wanted: WANTED },
  );
  const lastsOut = ({ endsAt }: Offer) => endsAt === null || endsAt > clock.now().getTime() + LONGEST_BILLED_MS;
  const offers = listed.filter(({ offer, row }) => matches(query, row) && lastsOut(offer));
  return { offers: offers.map(({ offer }) => offer), narrowed: complete || through !== null };
}

export async function quote(vast: VastClient, offerId: number): Promise<Offer | undefined> {
  const rows = await vast.search({ ask_contract_id: { eq: offerId } }, TRIAL_PRICING, WANTED);
  return parseRows(rows, diskGb).find(({ offer }) => offer.id === offerId)?.offer;
}
