import { z } from "zod";
import { comparableValue, ROUNDING_ERROR } from "../../vast/filter/match";
import type { Constraints, Scalar } from "../../vast/filter/parse";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { DEFAULT_DISK_GB, type Offer, offerRow, type QuoteTerms, quote, type Row } from "../model/offer";
import { startOfDay } from "../model/rental";
import { ERROR_REPLIES, ok, type Reply } from "../model/replies";
import { compareKeys, filtersSchema, invalid, matcher } from "./query";

const DEFAULT_LIMIT = 64;
/** Checking these first makes a search of the full market several times quicker. */
const NARROWEST_FIRST = ["num_gpus", "dlperf", "dph_total"];
/** Only the code in this reply is known, so it takes each plausible shape in turn. */
const QUOTA_REPLIES = [ERROR_REPLIES.quotaJson, ERROR_REPLIES.quotaText, ERROR_REPLIES.quotaNested];

const optionsSchema = z.looseObject({
  order: z.array(z.tuple([z.string(), z.enum(["asc", "desc"])])).default([["score", "desc"]]),
  limit: z.coerce.number().int().positive().default(DEFAULT_LIMIT),
  type: z.enum(["on-demand", "ondemand", "bid", "reserved"]).default("on-demand"),
  allocated_storage: z.coerce.number().nonnegative().default(DEFAULT_DISK_GB),
});

type Searched = Pick<Account, "quirks" | "market" | "now">;

export function searchOffers(account: Searched, call: Pick<Call, "body">): Reply {
  const options = optionsSchema.safeParse(call.body);
  if (!options.success) return invalid("bad_request", options.error);
  const { order, limit, type, allocated_storage, ...rest } = options.data;
  const parsed = filtersSchema.safeParse(rest);
  if (!parsed.success) return invalid("bad_request", parsed.error);

  const { quirks, market, now } = account;
  const quoted = idsIn(parsed.data.ask_contract_id);
  const rowsToday = market.rowsReturned.get(startOfDay(now)) ?? 0;
  if (rowsToday >= quirks.searchRowsPerDay && (quirks.quotaRefusesQuotes || !quoted)) {
    return market.random.pick(QUOTA_REPLIES);
  }
  if (parsed.data.id) return ok({ offers: [] });

  const terms = { diskGb: allocated_storage, bid: type === "bid", now };
  const read = reader(account, quirks.priceFilterIgnoresDisk ? { ...terms, diskGb: DEFAULT_DISK_GB } : terms);
  const filters = quirks.searchIgnoresFilter ? {} : parsed.data;
  const vacantOnly = filters.rentable?.eq === true;
  // A price costs more to work out than anything else, and most offers are too dear even without their disk.
  const dearest = Number(filters.dph_total?.lte ?? Number.POSITIVE_INFINITY) + ROUNDING_ERROR;
  // Ids are looked up directly, so that quoting a batch does not scan a large market.
  const matches = (quoted?.flatMap((id) => market.open.get(id) ?? []) ?? [...market.open.values()])
    .filter(({ fields }) => (terms.bid ? fields.min_bid : fields.dph_base) <= dearest)
    .filter(({ fields }) => (fields.rentable || !vacantOnly) && hasExactName(fields.gpu_name, filters.gpu_name))
    .filter(matcher(Object.assign({}, ...NARROWEST_FIRST.map((field) => ({ [field]: {} })), filters), read));

  // `order` sorts only what is left after the cut.
  const descending = order.map(([, direction]) => direction === "desc");
  const offers = market.random
    .sample(matches, Math.min(limit, quirks.searchRowsPerReply))
    .map((offer) => ({ offer, key: order.map(([field]) => read(offer, field) ?? null) }))
    .sort((a, b) => compareKeys(a.key, b.key, descending))
    .map(({ offer }) => ({ ...offerRow(offer, terms), rentable: read(offer, "rentable") }));
  market.rowsReturned.set(startOfDay(now), rowsToday + offers.length);
  return ok({ offers });
}

function idsIn(constraints: Constraints | undefined): number[] | undefined {
  const wanted = constraints?.eq ?? constraints?.in;
  return wanted === undefined ? undefined : [...new Set([wanted].flat().map(Number))];
}

/** The comparison that the simulator shares with the manager forgives case, and Vast does not. */
function hasExactName(name: string, constraints: Constraints | undefined): boolean {
  const wanted = constraints?.eq ?? constraints?.in;
  return wanted === undefined || (Array.isArray(wanted) ? wanted.includes(name) : wanted === name);
}

function reader({ market, quirks }: Searched, terms: QuoteTerms) {
  return (offer: Offer, field: string): Scalar | undefined => {
    const { fields } = offer;
    if (field === "verified") return fields.verification === "verified";
    if (field === "datacenter") return fields.hosting_type === 1;
    if (field === "external" || field === "rented") return Boolean(fields[field]);
    if (field === "rentable") return fields.rentable && !(quirks.slicesOverlap && market.overlapsRental(offer));
    if (field !== "dph_base" && field in fields) return comparableValue(fields, field);
    const quoted: Row = quote(offer, terms);
    return field in quoted ? comparableValue(quoted, field) : undefined;
  };
}
