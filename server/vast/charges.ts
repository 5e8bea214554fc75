import { z } from "zod";
import { DAY, SECOND } from "../lib/clock";
import { sum } from "../lib/sum";
import type { VastClient } from "./client";
import { VastError } from "./errors";
import { money } from "./replies";

const PAGE_SIZE = 500;

const chargesReply = z.object({ results: z.array(z.unknown()), next_token: z.string().nullish() });
const contractRow = z.object({
  source: z.string().regex(/^instance-\d{1,15}$/),
  start: z.number().nullish(),
  end: z.number().nullish(),
  amount: money,
  items: z.array(z.object({ type: z.string(), amount: money })).nullish(),
});

export interface Charge {
  vastId: number;
  compute: number;
  disk: number;
  bandwidth: number;
}

/** What Vast charged each contract on one UTC day. It throws unless every page was read. */
export async function readCharges(vast: VastClient, day: string): Promise<Charge[]> {
  const start = Date.parse(day) / SECOND;
  const end = start + DAY / SECOND;
  const filters = { day: { gte: start, lte: end - 1 }, type: { in: ["instance"] } };
  const charges: Charge[] = [];
  const tokens = new Set<string>();
  let token: string | null | undefined;
  do {
    const query = { select_filters: filters, limit: PAGE_SIZE, after_token: token };
    const { reply } = await vast.call(
      { endpoint: "charges", method: "GET", path: "/api/v0/charges/", query },
      chargesReply,
    );
    for (const result of reply.results) {
      const row = contractRow.safeParse(result).data;
      // A row that reaches into other days cannot be booked to this one.
      if (row && (row.start ?? start) >= start && (row.end ?? end) <= end) charges.push(chargeOf(row));
    }
    token = reply.next_token;
    if (token && tokens.has(token)) throw new VastError("unclear", "Vast's pages of charges repeat");
    if (token) tokens.add(token);
  } while (token);
  return charges;
}

function chargeOf({ source, amount, items }: z.infer<typeof contractRow>): Charge {
  const itemized = (...types: string[]) => sum(items ?? [], (item) => (types.includes(item.type) ? item.amount : 0));
  const disk = itemized("disk");
  const bandwidth = itemized("bwd", "bwu");
  // Compute is the rest, so that the parts add up to Vast's total whatever it itemizes or rounds.
  return { vastId: Number(source.split("-")[1]), compute: amount - disk - bandwidth, disk, bandwidth };
}
