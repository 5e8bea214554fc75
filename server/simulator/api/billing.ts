import { z } from "zod";
import { DAY, SECOND } from "../../lib/clock";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { round } from "../model/random";
import type { Rental } from "../model/rental";
import { ERROR_REPLIES, ok, type Reply } from "../model/replies";
import { decodeToken, encodeToken, invalid, jsonText } from "./query";

export function currentUser({ ledger: { credit }, quirks }: Account, apiKey: string) {
  return {
    id: quirks.accountId,
    key_id: 7_890,
    fullname: null,
    username: "fleet@example.com",
    email: "fleet@example.com",
    email_verified: true,
    credit: Math.max(0, credit),
    balance: Math.min(0, credit),
    balance_threshold: -0.01,
    balance_threshold_enabled: true,
    can_pay: true,
    has_billing: true,
    ssh_key: "ssh-ed25519 EXAMPLE fleet@example.com",
    api_key: apiKey,
  };
}

const querySchema = z.object({
  select_filters: jsonText(
    z.object({
      day: z.object({ gte: z.number(), lte: z.number() }),
      type: z.object({ in: z.array(z.string()) }).optional(),
    }),
  ),
  limit: z.coerce.number().int().positive().default(100),
  latest_first: z.stringbool().default(true),
  after_token: z.string().optional(),
});

const ITEMS = { gpu: "GPU time", disk: "Storage", bwd: "Download", bwu: "Upload" } as const;

export function listCharges(account: Account, { query }: Call): Reply {
  const parsed = querySchema.safeParse(query);
  if (!parsed.success) return invalid("invalid_args", parsed.error);
  const { select_filters: filters, limit, latest_first, after_token } = parsed.data;
  const afterId = after_token ? decodeToken(after_token, z.number()) : undefined;
  if (after_token && afterId === undefined) return ERROR_REPLIES.invalidToken;

  const inRange = (day: number) => day + DAY > filters.day.gte * SECOND && day <= filters.day.lte * SECOND;
  for (const rental of account.live.values()) rental.accrue(account.now);
  const wanted = filters.type?.in.includes("instance") ?? true;
  const rentals = account.history.filter((rental) => wanted && [...rental.charges.keys()].some(inRange));
  if (latest_first) rentals.reverse();
  const remaining = rentals.slice(rentals.findIndex(({ id }) => id === afterId) + 1);
  const page = remaining.slice(0, Math.min(limit, 500));
  return ok({
    success: true,
    count: page.length,
    total: rentals.length,
    next_token: remaining.length > page.length ? encodeToken(page.at(-1)?.id) : null,
    results: page.map((rental) => contractCharges(rental, inRange)),
  });
}

function contractCharges(rental: Rental, inRange: (day: number) => boolean) {
  const days = [...rental.charges].filter(([day]) => inRange(day));
  const starts = days.map(([day]) => day / SECOND);
  const period = { start: Math.min(...starts), end: Math.max(...starts) + DAY / SECOND };
  const items = (Object.keys(ITEMS) as (keyof typeof ITEMS)[])
    .map((type) => ({ type, amount: days.reduce((sum, [, charges]) => sum + charges[type], 0) }))
    .filter(({ amount }) => amount > 0);
  const total = items.reduce((sum, { amount }) => sum + amount, 0);
  return {
    ...period,
    type: "instance",
    source: `instance-${rental.id}`,
    description: `Instance ${rental.id} charges`,
    amount: round(total, 3),
    metadata: rental.label === null ? {} : { label: rental.label },
    items: items.map(({ type, amount }) => ({
      ...period,
      type,
      source: null,
      description: ITEMS[type],
      amount: round(amount, 3),
      metadata: {},
      items: [],
    })),
  };
}
