import { z } from "zod";
import { plainText } from "../core/workloads/schema";

/** Scripts often hold an id as text, so digits in quotes are taken too. */
function wholeNumber(max: number) {
  const digits = z.string().trim().regex(/^\d+$/, "must be a whole number").transform(Number);
  return z.union([z.number(), digits], "must be a whole number").pipe(z.number().int().min(0).max(max));
}

export const rowId = wholeNumber(2 ** 31 - 1);
/** An id of Vast's: an offer, a machine or an instance. */
export const vastNumber = wholeNumber(Number.MAX_SAFE_INTEGER);
export const reasonText = plainText(500).trim();
export const searchText = plainText(200).trim();
