import { isDeepStrictEqual } from "node:util";
import { and, inArray } from "drizzle-orm";
import { dateOf } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { perHour } from "../../lib/text";
import type { Actor, Condition, Db, Store } from "../../store";
import { appendEvent, defineRecord, exclusively, syncConditions } from "../../store";
import { getInstance, isLive, saveContractEnd, scanInstances } from "../../store/instances";
import { type Instance, instances } from "../../store/schema";
import { INSTANCES_NAMED } from "../../store/shapes/condition-kinds";
import { isVastError } from "../../vast/errors";
import { answerPriceProposal, listPriceProposals, type PriceProposal } from "../../vast/price-increases";
import { passMoneyGate, purchasing } from "./money-gate";
import { who } from "./orders";
import type { Uses } from "./services";

/** A list that was read while an answer was on its way must not bring the proposal back. */
const ANSWERS_REMEMBERED = 50;

const record = defineRecord<{ open: PriceProposal[]; answered: number[] }>("priceProposals");
const readRecord = async (db: Db) => (await record.read(db)) ?? { open: [], answered: [] };

type Priced = Pick<Instance, "dphTotal" | "dphStorage">;

function describe({ proposalId, extendsTo, factors }: PriceProposal, { dphTotal, dphStorage }: Priced) {
  return {
    proposalId,
    extendsTo: dateOf(extendsTo)?.toISOString() ?? null,
    /** What the rental would cost an hour, from the present end of its contract. */
    dphTotal: (dphTotal - dphStorage) * (factors.gpu ?? 1) + dphStorage * (factors.disk ?? 1),
    factors,
  };
}
export type PriceIncrease = ReturnType<typeof describe>;

export async function priceIncreaseOf(db: Db, instance: Instance): Promise<PriceIncrease | null> {
  const proposal = (await readRecord(db)).open.find(({ vastId }) => vastId === instance.vastId);
  return proposal && instance.state !== "killed" ? describe(proposal, instance) : null;
}

export async function readPriceProposals(services: Uses<"vast">): Promise<void> {
  const listed = await listPriceProposals(services.vast);
  if (isDeepStrictEqual(listed, (await readRecord(services.db)).open)) return;
  await exclusively(services, async ({ db }) => {
    const { answered } = await readRecord(db);
    await record.write(db, { open: listed.filter(({ proposalId }) => !answered.includes(proposalId)), answered });
  });
}

/** Proposals for rentals that are not ours are left to their owner. */
export async function announcePriceIncreases(store: Store): Promise<void> {
  const proposals = new Map((await readRecord(store.db)).open.map((proposal) => [proposal.vastId, proposal]));
  const affected = and(isLive, inArray(instances.vastId, [...proposals.keys()]));
  const columns = ["id", "vastId", "dphTotal", "dphStorage"] as const;
  const rows = proposals.size > 0 ? await scanInstances(store.db, columns, affected) : [];
  const wanted = rows.flatMap((row): Condition[] => {
    const proposal = proposals.get(Number(row.vastId));
    if (!proposal) return [];
    const terms = `at ${perHour(describe(proposal, row).dphTotal)} in place of ${perHour(row.dphTotal)}`;
    const message = `The host of instance ${row.id} offers to extend its contract ${terms}. Unless that is accepted, the contract ends as planned.`;
    return [{ kind: "price_increase", instanceId: row.id, message }];
  });
  wanted.sort((a, b) => Number(a.instanceId) - Number(b.instanceId));
  await syncConditions(store, ["price_increase"], wanted.slice(0, INSTANCES_NAMED));
}

/** `proposalId` makes sure that the answer goes to the terms that the operator saw. */
export async function answerPriceIncrease(
  services: Uses<"hooks" | "vast">,
  actor: Actor,
  { id, proposalId }: { id: number; proposalId: number },
  answer: "accept" | "reject",
): Promise<void> {
  const stale = new Refusal(
    "CONFLICT",
    `Proposal ${proposalId} for instance ${id} has been answered, changed or withdrawn`,
  );
  const increase = await purchasing(services, async (locked) => {
    const instance = await getInstance(locked.db, id);
    const increase = await priceIncreaseOf(locked.db, instance);
    if (increase?.proposalId !== proposalId) throw stale;
    const purchase = {
      workload: instance.workload,
      machineId: instance.machineId,
      dphTotal: increase.dphTotal,
      instanceId: id,
    };
    if (answer === "accept") await passMoneyGate(locked, { ...purchase, step: "start" });
    return increase;
  });

  await answerPriceProposal(services.vast, proposalId, answer).catch((error) => {
    throw isVastError(error, "refused") ? new Refusal("CONFLICT", `${stale.message}. ${error.message}`) : error;
  });
  await exclusively(services, async (locked) => {
    const { open, answered } = await readRecord(locked.db);
    await record.write(locked.db, {
      open: open.filter((proposal) => proposal.proposalId !== proposalId),
      answered: [...answered, proposalId].slice(-ANSWERS_REMEMBERED),
    });
    // The scaler must not replace it in the seconds before Vast lists the new end.
    if (answer === "accept" && increase.extendsTo) await saveContractEnd(locked.db, id, new Date(increase.extendsTo));
    const reason = `A price of ${perHour(increase.dphTotal)} for a longer contract was ${answer}ed by ${who(actor)}`;
    await appendEvent(locked, actor, { type: "note", instanceId: id, reason });
    await announcePriceIncreases(locked);
  });
}
