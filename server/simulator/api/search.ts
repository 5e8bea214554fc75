import { z } from "zod";
import type { Constraints, Scalar } from "../../market/filter";
import { comparableValue } from "../../market/filter-match";
import type { Account } from "../account";
import type { Call } from "../faults";
import { DEFAULT_DISK_GB, type Offer, offerRow, quote, type Row } from "../offer";
import { ok, type Reply } from "../replies";
import { compareKeys, filtersSchema, invalid, matcher } from "./query";

const DEFAULT_LIMIT = 64;
const MAX_LIMIT = 512;

const optionsSchema = z.looseObject({
  order: z.array(z.tuple([z.string(), z.enum(["asc", "desc"])])).default([["score", "desc"]]),
  limit: z.coerce.number().int().positive().default(DEFAULT_LIMIT),
  type: z.enum(["on-demand", "ondemand", "bid", "reserved"]).default("on-demand"),
  allocated_storage: z.coerce.number().nonnegative().default(DEFAULT_DISK_GB),
});

interface Candidate {
  offer: Offer;
  quoted: Row;
}

export function searchOffers(account: Account, call: Call): Reply {
  const options = optionsSchema.safeParse(call.body);
  if (!options.success) return invalid("bad_request", options.error);
  const { order, limit, type, allocated_storage, ...rest } = options.data;
  const filters = filtersSchema.safeParse(rest);
  if (!filters.success) return invalid("bad_request", filters.error);
  if (filters.data.id) return ok({ offers: [] });

  const { quirks, now } = account;
  const terms = { diskGb: allocated_storage, bid: type === "bid", now };
  const filterTerms = quirks.priceFilterIgnoresDisk ? { ...terms, diskGb: DEFAULT_DISK_GB } : terms;
  const descending = order.map(([, direction]) => direction === "desc");
  const offers = offersAskedFor(account, filters.data.ask_contract_id)
    .map((offer) => ({ offer, quoted: quote(offer, filterTerms) }))
    .filter(matcher(quirks.searchIgnoresFilter ? {} : filters.data, read))
    .map((candidate) => ({ ...candidate, key: order.map(([field]) => read(candidate, field) ?? null) }))
    .sort((a, b) => compareKeys(a.key, b.key, descending))
    .slice(0, Math.min(limit, MAX_LIMIT));
  return ok({ offers: offers.map(({ offer }) => offerRow(offer, terms)) });
}

/** Looks ids up directly, so that quoting a batch does not scan a large market. */
function offersAskedFor({ market }: Account, ids: Constraints | undefined): Offer[] {
  const wanted = ids?.eq ?? ids?.in;
  if (wanted === undefined) return [...market.open.values()];
  return [...new Set([wanted].flat().map(Number))].flatMap((id) => market.open.get(id) ?? []);
}

function read({ offer: { fields }, quoted }: Candidate, field: string): Scalar | undefined {
  if (field === "verified") return fields.verification === "verified";
  if (field === "datacenter") return fields.hosting_type === 1;
  if (field === "external" || field === "rented") return Boolean(fields[field]);
  if (field === "rentable") return fields.rentable !== false;
  if (field in quoted) return comparableValue(quoted, field);
  return field in fields ? comparableValue(fields, field) : undefined;
}
