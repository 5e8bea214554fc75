import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { dateOf } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { dollars, perHour } from "../../lib/text";
import { type Actor, actsAlone, type Db, exclusively, isAutopilot, type Store } from "../../store";
import { admit, findInstance, isLive, type Newcomer } from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import type { Limits } from "../../store/shapes/limits";
import type { Trial } from "../../store/shapes/rollouts";
import { brokenClauses } from "../../vast/filter/match";
import type { Hardware, Offer } from "../../vast/types";
import { isUnderFloor, priceOf } from "../market/bids";
import { downloadCostOf } from "../market/estimate";
import type { Quote } from "../market/stored";
import { benchmarkGate } from "../workloads/benchmark-gate";
import { queryOf } from "../workloads/query";
import { asTrusted } from "../workloads/revisions";
import { getWorkload, termsOf } from "../workloads/workloads";
import { requireMayAdd } from "./autopilot-gate";
import { labelFor } from "./labels";
import { requireFreshCredit, requireMayRent } from "./may-spend";
import { PRICE_TOLERANCE, passMoneyGate, purchasing } from "./money-gate";
import type { Uses } from "./services";

/** What it takes to deploy. */
export type Deploying = Uses<"config" | "hooks" | "installationId" | "market" | "vast">;

export interface DeployRequest {
  offerId: number;
  workload: string;
  minRate?: number;
  diskGb?: number;
  /** Null rents on demand even if the workload bids. */
  bid?: number | null;
  /** The most to pay, in $/hour with the disk. */
  maxPrice?: number;
  /** These overrule the workload's. */
  limits?: Partial<Limits>;
  requestId?: string;
  /** For a rollout's new worker. */
  trial?: Trial;
  /** Why, for the event log. */
  reason?: string;
  /** A further check, made in the transaction that saves the deploy. It throws a Refusal. */
  check?(locked: Deploying, offer: Offer): Promise<void>;
  /** Saves whatever else stands or falls with the deploy. */
  alongside?(locked: Store, instance: Instance): Promise<void>;
}

/** Without a `maxPrice` of the operator's, a deploy that waits in line is dropped if its price rises by more than this. */
export const PRICE_RISE_ACCEPTED = 1.1;

/** Saves the intent to rent an offer. The monitor's act step sends the create. */
export async function deploy(services: Deploying, actor: Actor, request: DeployRequest): Promise<Instance> {
  const repeated = await findRepeat(services.db, request);
  if (repeated) return repeated;
  const quoted = await quoteFor(services, actor, request);
  return purchasing(services, async (locked) => {
    // Checked again under the lock: a twin request may have been saved while the quote was on its way.
    const twin = await findRepeat(locked.db, request);
    if (twin) return twin;
    const row = await vet(locked, actor, request, quoted);
    const what = `${row.numGpus}× ${row.gpuName} at ${perHour(row.dphTotal)}`;
    const reason = request.reason ? `${what}: ${request.reason}` : `Deploy of ${what}`;
    const instance = await admit(locked, actor, row, reason);
    await request.alongside?.(locked, instance);
    return instance;
  });
}

/** Makes every check of a deploy, and saves nothing. */
export async function rehearseDeploy(services: Deploying, actor: Actor, request: DeployRequest) {
  const quoted = await quoteFor(services, actor, request);
  const { dphTotal, dphStorage, downloadCost } = await exclusively(services, (locked) =>
    vet(locked, actor, request, quoted),
  );
  return { dphTotal, dphStorage, downloadCost };
}

/** `workload` is at the revision that this actor rents. */
async function workloadFor(db: Db, actor: Actor, request: DeployRequest) {
  const current = await getWorkload(db, request.workload);
  return { current, workload: isAutopilot(actor) ? await asTrusted(db, current) : current };
}

async function quoteFor(services: Deploying, actor: Actor, request: DeployRequest) {
  const { workload } = await workloadFor(services.db, actor, request);
  await requireMayRent(services, workload);
  await requireFreshCredit(services);
  const diskGb = request.diskGb ?? workload.diskGb;
  const bid = request.bid === undefined ? workload.bid : request.bid;
  // The autopilot's price is from a search that it has just made, and a quote for each rental would halve its pace.
  const fresh = request.maxPrice !== undefined && !isAutopilot(actor);
  const quote = await services.market.quote(request.offerId, { diskGb, interruptible: bid !== null }, fresh);
  return { diskGb, bid, quote };
}

/** Throws a Refusal, or gives the row to save. */
async function vet(
  locked: Deploying,
  actor: Actor,
  request: DeployRequest,
  { diskGb, bid, quote }: Awaited<ReturnType<typeof quoteFor>>,
) {
  await requireUntaken(locked.db, request.offerId);
  if (!quote) throw new Refusal("NOT_FOUND", `Offer ${request.offerId} is no longer on the market`);
  const { offer } = quote;
  const { current, workload } = await workloadFor(locked.db, actor, request);
  requireFit(offer, diskGb, bid);
  const automatic = actsAlone(actor);
  if (automatic) {
    requireFilterMatch(workload, quote);
    await requireMayAdd(locked, actor, workload);
  }
  const dphTotal = priceOf(offer, bid);
  requirePrice(offer, dphTotal, request.maxPrice);
  const limits = { ...workload.limits, ...request.limits };
  const downloadCost = downloadCostOf(offer, workload.dataGb);
  requireLimitCovers(limits, downloadCost);
  const { machineId, hostId, gpuName, numGpus, location, dphStorage } = offer;
  const outlay = { download: downloadCost, dph: dphTotal, automatic };
  await passMoneyGate(locked, { workload: workload.name, machineId, dphTotal, outlay, step: "deploy" });
  await request.check?.(locked, offer);

  const uuid = randomUUID();
  return {
    uuid,
    label: labelFor(locked.installationId, uuid),
    origin: "deployed",
    state: "requested",
    requestId: request.requestId,
    workload: workload.name,
    ...termsOf(current),
    revision: workload.revision,
    trial: request.trial,
    limits,
    ownLimits: request.limits,
    minRate: request.minRate ?? benchmarkGate(workload, dphTotal),
    maxPrice: automatic ? dphTotal * PRICE_RISE_ACCEPTED : request.maxPrice,
    downloadCost,
    offerId: offer.id,
    ...{ machineId, hostId, gpuName, numGpus, location, diskGb, bid, dphTotal, dphStorage },
    hardware: hardwareOf(offer),
    quotedDph: dphTotal,
    quotedAt: quote.at,
    endsAt: dateOf(offer.endsAt),
  } satisfies Newcomer;
}

/** The instance that an earlier deploy with this `requestId` made, or null. */
export async function findDeployed(db: Db, request: Pick<DeployRequest, "workload" | "requestId">) {
  const { name } = await getWorkload(db, request.workload);
  const earlier = await findRepeat(db, request);
  if (!earlier || earlier.workload === name) return earlier?.id ?? null;
  throw new Refusal("CONFLICT", `This requestId was used for another workload than ${name}`);
}

export async function findRepeat(
  db: Db,
  { requestId }: Pick<DeployRequest, "requestId">,
): Promise<Instance | undefined> {
  return requestId === undefined ? undefined : findInstance(db, eq(instances.requestId, requestId));
}

/** An offer id rents one instance. */
async function requireUntaken(db: Db, offerId: number): Promise<void> {
  const holder = await findInstance(db, and(eq(instances.offerId, offerId), isLive));
  const taken = `Offer ${offerId} is taken`;
  if (holder) throw new Refusal("CONFLICT", `${taken}: instance ${holder.id} has it`, taken);
}

function requireFit(offer: Offer, diskGb: number, bid: number | null): void {
  if (offer.maxDiskGb !== null && offer.maxDiskGb < diskGb) {
    throw new Refusal("BAD_REQUEST", `Offer ${offer.id} has ${offer.maxDiskGb} GB of disk, and ${diskGb} GB is needed`);
  }
  if (bid !== null && isUnderFloor(offer, bid)) {
    throw new Refusal("BAD_REQUEST", `Offer ${offer.id} needs a bid of ${perHour(offer.minBid)}, not ${perHour(bid)}`);
  }
}

function requirePrice(offer: Offer, price: number, maxPrice: number | undefined): void {
  if (maxPrice === undefined || price <= maxPrice + PRICE_TOLERANCE) return;
  throw new Refusal(
    "CONFLICT",
    `Offer ${offer.id} now costs ${perHour(price)}, over the ${perHour(maxPrice)} accepted`,
  );
}

function requireLimitCovers({ maxDollars }: Limits, downloadCost: number): void {
  if (maxDollars === null || downloadCost < maxDollars) return;
  throw new Refusal(
    "CONFLICT",
    `Its download costs ${dollars(downloadCost)}, and its spending limit is ${dollars(maxDollars)}`,
  );
}

function requireFilterMatch(workload: Workload, { offer, row }: Quote): void {
  const broken = brokenClauses(queryOf(workload.filter), row);
  if (broken.length === 0) return;
  throw new Refusal("BAD_REQUEST", `Offer ${offer.id} breaks the filter of ${workload.name}: ${broken.join("; ")}`);
}

function hardwareOf(offer: Offer): Hardware {
  const { gpuRamMb, cpuName, cpuCores, cpuRamMb, cudaVersion, driverVersion, reliability } = offer;
  const { inetDown, inetUp, inetDownCost, inetUpCost } = offer;
  const machine = { gpuRamMb, cpuName, cpuCores, cpuRamMb, cudaVersion, driverVersion, reliability };
  return { ...machine, inetDown, inetUp, inetDownCost, inetUpCost };
}
