import { randomUUID } from "node:crypto";
import { type Clock, HOUR, later, MINUTE, msBetween } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { messageOf } from "../../lib/errors";
import { hashSecret } from "../../lib/secrets";
import { perHour } from "../../lib/text";
import type { VastClient } from "../../vast/client";
import { isVastError } from "../../vast/errors";
import type { OfferQuery } from "../../vast/filter/parse";
import type { Offer } from "../../vast/types";
import { createFindings, type Findings, type TrialFinding } from "./findings";
import { cheapestOffers, quote } from "./offers";
import { type TrialRental, tearDown } from "./rental";
import { exercise } from "./steps";
import { mostItCanCost, TIME_LIMIT_MS, trialBody } from "./terms";
import { waitFor } from "./wait";
import type { Witness } from "./witness";

const MOST_OFFERS_TRIED = 3;

export interface TrialParts {
  config: Config;
  clock: Clock;
  connect(signal?: AbortSignal): VastClient;
  /** An interruption. It skips to the teardown, which nothing ends. */
  signal: AbortSignal;
  query: OfferQuery;
  maxDollars: number;
  token: string;
  witness: Witness | undefined;
  /** Nothing is rented unless this gives true. `label` is how to find the rental in Vast's console. */
  agree(cheapest: Offer, label: string): Promise<boolean>;
  onFinding(finding: TrialFinding): void;
  onSlowTeardown(rental: TrialRental, problem: string): void;
}

export interface TrialReport {
  /** `unrented`: nothing came of it. `unseen`: a create got no clear answer, and no listing has shown a rental. */
  outcome: "destroyed" | "unrented" | "unseen";
  /** Why it ended early, if no finding says so. */
  problem: string | null;
  label: string;
  vastId: number | null;
  machineId: number | null;
  /** Compute and disk at the quoted price, for all the time that it existed. */
  dollars: number;
  findings: TrialFinding[];
}

/** Rents the cheapest machine, takes it through every step, and destroys it whatever happens. */
export async function runTrial(parts: TrialParts): Promise<TrialReport> {
  const { clock, signal, maxDollars } = parts;
  const vast = parts.connect(signal);
  const findings = createFindings(parts.onFinding);
  const label = `vast-manager-doctor-${randomUUID()}`;
  const rental: TrialRental = { label, tokenHash: hashSecret(parts.token), sentAt: null, vastId: null };
  let offer: Offer | undefined;
  let problem: string | null = null;
  try {
    const affordable = await findAffordable(parts, vast, findings);
    if (!(await parts.agree(affordable[0], label))) throw new Error("The answer was not yes");
    offer = await rentOne(parts, vast, findings, rental, affordable);
    const endsAt = later(rental.sentAt ?? clock.now(), TIME_LIMIT_MS);
    await exercise({ ...parts, vast, findings, maxDollars, endsAt }, rental, offer);
    if (clock.now() >= endsAt) problem = "Its time was up";
  } catch (error) {
    problem = signal.aborted ? "It was interrupted" : messageOf(error);
  }
  const onSlow = (why: string) => parts.onSlowTeardown(rental, why);
  await tearDown({ vast: parts.connect(), clock, findings, onSlow }, rental);

  const { vastId, sentAt } = rental;
  const hours = vastId !== null && sentAt ? msBetween(sentAt, clock.now()) / HOUR : 0;
  return {
    outcome: vastId !== null ? "destroyed" : sentAt ? "unseen" : "unrented",
    problem,
    label,
    vastId,
    machineId: offer?.machineId ?? null,
    dollars: offer ? hours * offer.dphTotal : 0,
    findings: findings.all(),
  };
}

async function findAffordable(parts: TrialParts, vast: VastClient, findings: Findings): Promise<[Offer, ...Offer[]]> {
  const { offers, narrowed } = await cheapestOffers(vast, parts.clock, parts.query).catch((error) => {
    if (!parts.signal.aborted) findings.note("search", "broken", messageOf(error));
    throw error;
  });
  if (!offers[0]) throw new Error("No offer matches");
  if (narrowed) findings.note("search", "held", `From ${perHour(offers[0].dphTotal)}`);
  else findings.note("search", "broken", "Every reply was cut off, so this is the cheapest of a sample");

  const [first, ...others] = offers.filter((offer) => mostItCanCost(offer) <= parts.maxDollars);
  if (first) return [first, ...others.slice(0, MOST_OFFERS_TRIED - 1)];
  const least = Math.ceil(100 * Math.min(...offers.map(mostItCanCost))) / 100;
  throw new Error(`The cheapest offers could cost more than the limit. It takes --max-dollars ${least}`);
}

/** Goes on to the next offer only after an answer that rules out a rental. */
async function rentOne(parts: TrialParts, vast: VastClient, findings: Findings, rental: TrialRental, offers: Offer[]) {
  const body = trialBody(rental.label, parts.token, { vast: parts.config.vast.url, witness: parts.witness?.url });

  async function create(offer: Offer): Promise<"sent" | "gone"> {
    try {
      const created = await vast.create(offer.id, async () => {
        rental.sentAt = parts.clock.now();
        return body;
      });
      rental.vastId = created?.vastId ?? null;
      if (created?.started) findings.note("create", "held", `Instance ${created.vastId} on machine ${offer.machineId}`);
      else throw new Error(`Vast rented instance ${rental.vastId}, but could not start it`);
    } catch (error) {
      if (isVastError(error) && error.kind !== "unclear") rental.sentAt = null;
      if (isVastError(error, "offer_gone")) return "gone";
      // Vast did nothing, so this create may go again.
      if (isVastError(error, "throttled", "two_factor")) throw error;
      if (rental.sentAt || !parts.signal.aborted) findings.note("create", "broken", messageOf(error));
      if (!isVastError(error, "unclear")) throw error;
    }
    return "sent";
  }

  let quotes = 0;
  for (const { id } of offers) {
    const offer = await waitFor(parts, MINUTE, () => quote(vast, id));
    if (!offer) continue;
    if (quotes++ === 0) findings.note("quote", "held", `Offer ${id} at ${perHour(offer.dphTotal)}`);
    if (mostItCanCost(offer) > parts.maxDollars) continue;
    if ((await waitFor(parts, MINUTE, () => create(offer))) === "sent") return offer;
  }
  if (quotes === 0) findings.note("quote", "broken", "No offer that the search had found came back");
  throw new Error("The cheapest offers were taken, or had become too dear");
}
