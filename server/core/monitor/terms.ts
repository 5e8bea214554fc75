import { and, asc, isNotNull, lt } from "drizzle-orm";
import { DAY, later, MINUTE, msBetween } from "../../lib/clock";
import { timeInWords } from "../../lib/text";
import { type Condition, type Store, syncConditions } from "../../store";
import { findInstance, isLive } from "../../store/instances";
import { instances } from "../../store/schema";
import { INSTANCES_NAMED } from "../../store/shapes/condition-kinds";
import { announceAccountRefusal } from "../fleet/account-refusal";
import { announcePriceIncreases, readPriceProposals } from "../fleet/price-increases";
import type { Uses } from "../fleet/services";
import { announceAllowance } from "../market/allowance";

const READ_PROPOSALS_EVERY_MS = MINUTE;

const isRented = and(isLive, isNotNull(instances.vastId));

async function announceEndingContracts(store: Store): Promise<void> {
  const ending = await store.db
    .select({ id: instances.id, endsAt: instances.endsAt })
    .from(instances)
    .where(and(isRented, lt(instances.endsAt, later(store.clock.now(), DAY))))
    .orderBy(asc(instances.endsAt), asc(instances.id))
    .limit(INSTANCES_NAMED);
  const wanted = ending.map(({ id, endsAt }): Condition => {
    const when = endsAt && timeInWords(endsAt);
    const message = `The contract of instance ${id} ends on ${when}, and Vast then stops it for good. A scaler in auto mode replaces it before.`;
    return { kind: "contract_ending", instanceId: id, message };
  });
  await syncConditions(store, ["contract_ending"], wanted);
}

/** Raises and clears what Vast's terms call for: the search quota, refusals, contracts and their prices. */
export async function announceTerms(services: Uses<"config">): Promise<void> {
  await announceAllowance(services, services.config.searchRows);
  await announceAccountRefusal(services);
  await announceEndingContracts(services);
  await announcePriceIncreases(services);
}

export function createProposalReader(services: Uses<"vast">): () => Promise<void> {
  let askedAt = new Date(0);
  return async () => {
    const now = services.clock.now();
    if (msBetween(askedAt, now) < READ_PROPOSALS_EVERY_MS || !(await findInstance(services.db, isRented))) return;
    askedAt = now;
    await readPriceProposals(services);
  };
}
