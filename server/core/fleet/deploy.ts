import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { dateOf } from "../../lib/clock";
import { Refusal } from "../../lib/errors";
import { perHour } from "../../lib/text";
import { type Actor, type Db, isAutopilot, type Store } from "../../store";
import { admit, findInstance, isLive } from "../../store/instances";
import { type Instance, instances, type Workload } from "../../store/schema";
import type { Limits } from "../../store/shapes/limits";
import { brokenClauses } from "../../vast/filter/match";
import type { Hardware, Offer } from "../../vast/types";
import { isUnderFloor, priceOf } from "../market/bids";
import type { Quote } from "../market/stored";
import { benchmarkGate } from "../workloads/benchmark-gate";
import { queryOf } from "../workloads/query";
import { getWorkload, termsOf } from "../workloads/workloads";
import { requireAutopilotMay } from "./autopilot-gate";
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
  /** The highest quote to accept now, in $/hour with the disk. */
  maxPrice?: number;
  /** These overrule the workload's. */
  limits?: Partial<Limits>;
  requestId?: string;
  /** Why, for the event log. */
  reason?: string;
  /** A further check, made in the transaction that saves the deploy. It throws a Refusal. */
  check?(locked: Store, offer: Offer): Promise<void>;
}

/** Saves the intent to rent an offer. The monitor's act step sends the create. */
export async function deploy(services: Deploying, actor: Actor, request: DeployRequest): Promise<Instance> {
  const { db, market } = services;
  const repeated = await findRepeat(db, request);
  if (repeated) return repeated;

  const workload = await getWorkload(db, request.workload);
  await requireMayRent(services, workload);
  await requireFreshCredit(services);

  const diskGb = request.diskGb ?? workload.diskGb;
  const bid = request.bid === undefined ? workload.bid : request.bid;
  const quote = await market.quote(request.offerId, { diskGb, interruptible: bid !== null });

  return purchasing(services, async (locked) => {
    // Checked again under the lock: a twin request may have been saved while the quote was on its way.
    const twin = await findRepeat(locked.db, request);
    if (twin) return twin;
    await requireUntaken(locked.db, request.offerId);
    if (!quote) throw new Refusal("NOT_FOUND", `Offer ${request.offerId} is no longer on the market`);
    const { offer } = quote;
    const latest = await getWorkload(locked.db, workload.name);
    requireFit(offer, diskGb, bid);
    if (isAutopilot(actor)) {
      requireFilterMatch(workload, quote);
      await requireAutopilotMay(locked, "add", latest);
    }
    const dphTotal = priceOf(offer, bid);
    requirePrice(offer, dphTotal, request.maxPrice);
    await passMoneyGate(locked, { workload: workload.name, machineId: offer.machineId, dphTotal, step: "deploy" });
    await request.check?.(locked, offer);

    const uuid = randomUUID();
    const { machineId, hostId, gpuName, numGpus, location, dphStorage } = offer;
    const what = `${numGpus}× ${gpuName} at ${perHour(dphTotal)}`;
    return admit(
      locked,
      actor,
      {
        uuid,
        label: labelFor(services.installationId, uuid),
        origin: "deployed",
        state: "requested",
        requestId: request.requestId,
        workload: workload.name,
        ...termsOf(latest),
        limits: { ...latest.limits, ...request.limits },
        ownLimits: request.limits,
        minRate: request.minRate ?? benchmarkGate(workload, dphTotal),
        offerId: offer.id,
        machineId,
        hostId,
        gpuName,
        numGpus,
        location,
        hardware: hardwareOf(offer),
        diskGb,
        bid,
        dphTotal,
        dphStorage,
        quotedDph: dphTotal,
        quotedAt: quote.at,
        endsAt: dateOf(offer.endsAt),
      },
      request.reason ? `${what}: ${request.reason}` : `Deploy of ${what}`,
    );
  });
}

async function findRepeat(db: Db, { requestId }: DeployRequest): Promise<Instance | undefined> {
  return requestId === undefined ? undefined : findInstance(db, eq(instances.requestId, requestId));
}

/** An offer id rents one instance. */
async function requireUntaken(db: Db, offerId: number): Promise<void> {
  const holder = await findInstance(db, and(eq(instances.offerId, offerId), isLive));
  if (holder) throw new Refusal("CONFLICT", `Offer ${offerId} is taken: instance ${holder.id} has it`);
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
