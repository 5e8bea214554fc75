import type { Client, Inputs } from "../../api/client";
import { plural } from "../../lib/text";
import { asFailure, CommandFailure, EXIT, refusalCode } from "../remote/failures";
import { note } from "../terminal/progress";
import type { Offer } from "./offers";

/** Each costs a quote from Vast. */
const MOST_PASSED_OVER = 10;

export type Terms = Omit<Inputs["deploy"]["create"], "offerId" | "dryRun" | "requestId">;

export interface Quoted {
  offerId: number;
  dphTotal: number;
  downloadCost: number;
  offer?: Offer;
}

/** Makes every check of a deploy, and rents nothing. */
export async function quote(client: Client, terms: Terms, offerId: number): Promise<Quoted> {
  const { dphTotal, downloadCost = 0 } = await client.deploy.create.mutate({ ...terms, offerId, dryRun: true });
  if (dphTotal === undefined) throw new CommandFailure("The manager gave no price");
  return { offerId, dphTotal, downloadCost };
}

/** The lowest costs per unit, and after them the cheapest, which is all that is known before any benchmark. */
async function* candidates(client: Client, { workload, diskGb, bid }: Terms, filter: string | undefined) {
  const search = { workload, diskGb, filter, interruptible: bid === undefined ? undefined : bid !== null };
  for (const source of [client.offers.best, client.offers.search]) {
    const { offers, warnings } = await source.query(search);
    for (const warning of warnings) note(warning);
    yield* offers;
  }
}

/** `count` offers that the manager would rent now, each on another machine. */
export async function chooseOffers(client: Client, terms: Terms, count: number, filter?: string): Promise<Quoted[]> {
  const chosen: Quoted[] = [];
  const tried = new Set<number>();
  const refusals: string[] = [];
  note("Looking for offers.");
  for await (const offer of candidates(client, terms, filter)) {
    const isSound = !offer.badHost && offer.estimate.warnings.length === 0;
    const isShared = chosen.some((other) => other.offer?.machineId === offer.machineId);
    if (!isSound || isShared || tried.has(offer.id) || offer.dphTotal > (terms.maxPrice ?? Infinity)) continue;
    tried.add(offer.id);
    try {
      chosen.push({ ...(await quote(client, terms, offer.id)), offer });
    } catch (error) {
      if (!["NOT_FOUND", "CONFLICT", "BAD_REQUEST"].includes(refusalCode(error) ?? "")) throw error;
      refusals.push(asFailure(error).message);
    }
    if (chosen.length === count) return chosen;
    if (refusals.length >= MOST_PASSED_OVER + count) break;
  }
  const found = chosen.length === 0 ? "No offer fits" : `Only ${plural(chosen.length, "offer")} of ${count} can be had`;
  const hint = refusals.at(-1) ?? `\`vast-manager offers --workload ${terms.workload}\` shows the market.`;
  throw new CommandFailure(`${found}, so nothing was rented. ${hint}`, EXIT.notFound);
}
