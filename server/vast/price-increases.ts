import { z } from "zod";
import type { VastClient } from "./client";
import { acceptedReply } from "./replies";

/** A host's offer to extend a contract at other prices, which apply from its present end. */
export interface PriceProposal {
  proposalId: number;
  vastId: number;
  /** Unix milliseconds. */
  extendsTo: number | null;
  /** Each price that rises, over the old one. Null if the old one was nothing. */
  factors: Partial<Record<keyof typeof PRICES, number | null>>;
}

const PRICES = {
  gpu: "gpu_costpersec",
  disk: "disk_ram_costpersec",
  upload: "bwu_cost",
  download: "bwd_cost",
  fee: "platform_fee",
};

const price = z.number().nonnegative().nullable().catch(null);
const proposalRow = z.looseObject({
  pending_price_increase_id: z.int(),
  contract_id: z.int(),
  ask_end_date: z.number().positive().max(1e11).nullable().catch(null),
});
const listReply = z.object({ pending_price_increases: z.array(z.unknown()) });

/** Factors, because the units of these prices are not documented. Prices that do not rise are left out. */
function factorsOf(row: Record<string, unknown>): PriceProposal["factors"] {
  return Object.fromEntries(
    Object.entries(PRICES).flatMap(([name, field]) => {
      const [before, after] = [price.parse(row[`old_${field}`]), price.parse(row[`new_${field}`])];
      return after && (before === null || after > before) ? [[name, before ? after / before : null]] : [];
    }),
  );
}

export async function listPriceProposals(vast: VastClient): Promise<PriceProposal[]> {
  const path = "/api/v0/instances/pending-price-increases/";
  const { reply } = await vast.call({ endpoint: "priceIncreases", method: "GET", path }, listReply);
  return reply.pending_price_increases.flatMap((each) => {
    const { data: row } = proposalRow.safeParse(each);
    if (!row) return [];
    const extendsTo = row.ask_end_date && Math.round(row.ask_end_date * 1000);
    return { proposalId: row.pending_price_increase_id, vastId: row.contract_id, extendsTo, factors: factorsOf(row) };
  });
}

export async function answerPriceProposal(vast: VastClient, proposalId: number, answer: "accept" | "reject") {
  const path = `/api/v0/instances/${answer}-price-increase/`;
  const body = { pending_price_increase_id: proposalId };
  await vast.call({ endpoint: "priceIncreases", method: "PUT", path, body }, acceptedReply);
}
