import { Refusal } from "../../lib/errors";
import { DEFAULT_QUERY, FilterError, type OfferQuery, parseFilter } from "../../vast/filter/parse";

/** A filter gets the CLI's defaults, such as `verified=true`. An empty one matches whatever can be rented. */
export function queryOf(filter: string): OfferQuery {
  try {
    return filter.trim() === "" ? { rentable: { eq: true } } : parseFilter(filter, DEFAULT_QUERY);
  } catch (error) {
    throw error instanceof FilterError ? new Refusal("BAD_REQUEST", error.message) : error;
  }
}
