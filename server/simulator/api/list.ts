import { z } from "zod";
import type { Scalar } from "../../vast/filter/parse";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import type { Rental } from "../model/rental";
import { rentalRow } from "../model/rental-row";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";
import { compareKeys, decodeToken, encodeToken, filtersSchema, invalid, jsonText, keySchema, matcher } from "./query";

const PAGE_SIZE = 25;
const STORED_COLUMNS = `id label actual_status intended_status cur_state next_state status_msg machine_id host_id
  gpu_name verification start_date end_date image_uuid is_bid disk_space`.split(/\s+/);

const querySchema = z.object({
  limit: z.coerce.number().int().default(PAGE_SIZE),
  after_token: z.string().optional(),
  order_by: jsonText(z.array(z.object({ col: z.string(), dir: z.string().optional() }))).default([]),
  select_filters: jsonText(filtersSchema).default({}),
  select_cols: jsonText(z.array(z.string())).default(["*"]),
});
const tokenSchema = z.object({ listing: z.number(), after: keySchema });

export function listInstances(account: Account, call: Call): Reply {
  const parsed = querySchema.safeParse(call.query);
  if (!parsed.success) return invalid("invalid_request", parsed.error);
  const { limit, after_token, order_by, select_filters, select_cols } = parsed.data;
  const filtered = Object.keys(select_filters);
  const columns = [...order_by.map(({ col }) => col), "id"];
  const unknown = [...filtered, ...columns].find((column) => !STORED_COLUMNS.includes(column));
  if (unknown) return refusal(400, "invalid_request", `Invalid column: ${unknown}`);
  const token = after_token ? decodeToken(after_token, tokenSchema) : undefined;
  if (after_token && !token) return ERROR_REPLIES.invalidToken;

  // A filtered call sees what the next full listing will, without counting as one.
  const listing = token?.listing ?? (filtered.length > 0 ? account.listings + 1 : ++account.listings);
  const read = (rental: Rental, column: string) =>
    column === "actual_status" && !account.quirks.offlineInvisibleToFilter
      ? rental.status
      : ((rental.row[column] ?? null) as Scalar);
  const matches = matcher(select_filters, read);
  const descending = order_by.map(({ dir }) => dir === "desc");
  const keyOf = (rental: Rental) => columns.map((column) => read(rental, column));
  const rows = [...account.live.values()].filter((rental) => rental.hiddenThrough < listing && matches(rental));
  // A sweep asks for hundreds of pages in id order, which is worth serving without building sort keys.
  const remaining =
    columns[0] === "id" && !descending[0]
      ? rows.filter(({ id }) => id > Number(token?.after[0] ?? 0)).sort((a, b) => a.id - b.id)
      : rows
          .filter((rental) => !token || compareKeys(keyOf(rental), token.after, descending) > 0)
          .sort((a, b) => compareKeys(keyOf(a), keyOf(b), descending));
  const page = remaining.slice(0, limit <= 0 ? 5 : Math.min(limit, PAGE_SIZE));

  const labelCounts = new Map<string, number>();
  for (const { label } of page) labelCounts.set(label ?? "", (labelCounts.get(label ?? "") ?? 0) + 1);
  const last = page.at(-1);
  return ok({
    success: true,
    instances_found: page.length,
    total_instances: rows.length,
    label_counts: Object.fromEntries(labelCounts),
    next_token: last && remaining.length > page.length ? encodeToken({ listing, after: keyOf(last) }) : null,
    instances: page.map((rental) => {
      const row = rentalRow(rental, account.now);
      return select_cols.includes("*") ? row : Object.fromEntries(select_cols.map((col) => [col, row[col] ?? null]));
    }),
  });
}

export function listInstancesV0(account: Account): Reply {
  if (!account.quirks.v0ListWorks) return ERROR_REPLIES.deprecatedList;
  const instances = [...account.live.values()].map((rental) => rentalRow(rental, account.now));
  return ok({ instances_found: instances.length, instances });
}
