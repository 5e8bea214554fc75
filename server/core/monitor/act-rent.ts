import { and, isNull } from "drizzle-orm";
import { MINUTE, msBetween } from "../../lib/clock";
import { discreetMessageOf, Refusal } from "../../lib/errors";
import { hashSecret, newSecret } from "../../lib/secrets";
import { perHour } from "../../lib/text";
import { actsAlone, MONITOR, type Store } from "../../store";
import {
  confirmTeardowns,
  hasId,
  isUnsent,
  markCreateSent,
  markCreateUnanswered,
  retryLater,
  saveQuote,
} from "../../store/instances";
import { type Instance, instances } from "../../store/schema";
import { type KillCode, NOT_SENT } from "../../store/shapes/kill-codes";
import type { CreateBody } from "../../vast/create-body";
import { isVastError, type VastError } from "../../vast/errors";
import { readInventory } from "../fleet/account";
import { forgetAccountRefusal, noteAccountRefusal, readAccountRefusal } from "../fleet/account-refusal";
import { requireMayAdd } from "../fleet/autopilot-gate";
import { bind } from "../fleet/bind";
import { PRICE_RISE_ACCEPTED } from "../fleet/deploy";
import { kill } from "../fleet/kill";
import { endOf } from "../fleet/limits";
import { isDialled, linkUrlFor } from "../fleet/link";
import { requireCredit, requirePublicUrl } from "../fleet/may-spend";
import { CapReached, noteIfCapReached, PRICE_TOLERANCE, passMoneyGate } from "../fleet/money-gate";
import { withInstance } from "../fleet/orders";
import type { Uses } from "../fleet/services";
import { RowsSpent } from "../market/allowance";
import { priceOf } from "../market/bids";
import { QUOTE_LIFE_MS } from "../market/market";
import { launchBody, selfStopSeconds } from "../workloads/launch";
import { atRevision } from "../workloads/revisions";
import { getWorkload } from "../workloads/workloads";
import type { Knowledge } from "./knowledge";
import { workThrough } from "./retries";

/** About as many creates as Vast allows within one quote's life. */
const REQUOTED_TOGETHER = 16;
/** How long an automatic deploy waits for Vast's list to be read again. */
const WAITS_FOR_LIST_MS = 5 * MINUTE;

type Deploy = Instance & { offerId: number; diskGb: number };

/** Sends the create for each saved deploy, oldest first. */
export function sendCreates(
  services: Uses<"config" | "hooks" | "installationId" | "market" | "signal" | "vast">,
  knowledge: Knowledge,
): Promise<void> {
  const isStale = ({ quotedAt }: Instance) => !quotedAt || msBetween(quotedAt, services.clock.now()) >= QUOTE_LIFE_MS;
  return workThrough<Deploy>(services, isUnsent, REQUOTED_TOGETHER, async (first, due) => {
    if (!isStale(first)) {
      await rent(services, first, knowledge);
      return [first];
    }
    const stale = due.filter(isStale);
    const requoted = await Promise.all(stale.map((row) => requote(services, row)));
    return stale.filter((_, index) => !requoted[index]);
  });
}

async function requote(services: Uses<"market">, row: Deploy): Promise<boolean> {
  try {
    const quote = await services.market.quote(row.offerId, { diskGb: row.diskGb, interruptible: row.bid !== null });
    const dphTotal = quote?.offer.machineId === row.machineId ? priceOf(quote.offer, row.bid) : null;
    if (dphTotal === null)
      await giveUp(services, row, "not_rented", `Offer ${row.offerId} was gone when its turn came`);
    else if (dphTotal > (row.maxPrice ?? row.dphTotal * PRICE_RISE_ACCEPTED) + PRICE_TOLERANCE) {
      await giveUp(services, row, "not_rented", `Its price rose from ${perHour(row.dphTotal)} to ${perHour(dphTotal)}`);
    } else {
      // With the search rows spent, the quote may be old. The price is read back once the rental is listed.
      await saveQuote(services, row.id, dphTotal);
      return true;
    }
  } catch (error) {
    if (error instanceof RowsSpent) await giveUp(services, row, "not_rented", `Not rented: ${error.message}`, NOT_SENT);
    else if (isVastError(error)) await retryLater(services, row, error.message);
    else throw error;
  }
  return false;
}

async function rent(
  services: Uses<"config" | "hooks" | "installationId" | "market" | "vast">,
  row: Deploy,
  knowledge: Knowledge,
): Promise<void> {
  const { offerId } = row;
  knowledge.creating = row.id;
  try {
    const created = await services.vast.create(offerId, () => claim(services, row.id));
    if (!created) return;
    await withInstance(services, row.id, async (locked) => {
      await bind(locked, row.id, created);
      if (!created.started) await giveUp(locked, row, "not_started", "Vast rented it but could not start it");
    });
    await services.market.forget(offerId);
    await forgetAccountRefusal(services);
  } catch (error) {
    if (!isVastError(error)) throw error;
    await settleFailedCreate(services, row, error);
  } finally {
    knowledge.creating = null;
  }
}

/** The last checks, and the mark that the create has left. Whatever happens next, it is never sent blind again. */
async function claim(services: Uses<"config" | "hooks" | "installationId">, id: number): Promise<CreateBody | null> {
  return withInstance(services, id, async (locked, instance) => {
    if (instance.state !== "requested" || instance.createSentAt || !instance.label) return null;
    const refusal = await readAccountRefusal(locked);
    if (refusal && instance.id <= refusal.lastDeployId) {
      await giveUp(
        locked,
        instance,
        "account_refused",
        `Not sent, since Vast refused the last one: ${refusal.message}`,
      );
      return null;
    }
    const automatic = actsAlone({ kind: instance.createdBy });
    const mayWait = automatic && msBetween(instance.createdAt, locked.clock.now()) < WAITS_FOR_LIST_MS;
    if (mayWait && !(await readInventory(locked)).known) {
      await retryLater(locked, instance, "It waits until Vast's list of instances can be read");
      return null;
    }
    try {
      const workload = await getWorkload(locked.db, instance.workload ?? "");
      if (automatic) await requireMayAdd(locked, { kind: instance.createdBy }, workload);
      await requireCredit(locked);
      await passMoneyGate(locked, {
        workload: workload.name,
        machineId: instance.machineId,
        dphTotal: instance.dphTotal,
        instanceId: id,
        step: "create",
      });

      const token = newSecret("worker");
      const now = locked.clock.now();
      const launched = await atRevision(locked.db, workload, instance.revision);
      const managerUrl = isDialled(locked.config, launched)
        ? linkUrlFor(locked.installationId, id)
        : requirePublicUrl(locked, launched);
      const body = launchBody(launched, instance, {
        label: instance.label,
        managerUrl,
        token,
        vastUrl: services.config.vast.url,
        endsAt: endOf({ ...instance, createSentAt: now }, now)?.at ?? null,
      });
      await markCreateSent(locked, id, {
        tokenHash: hashSecret(token),
        managerUrl,
        selfStopSeconds: selfStopSeconds(launched, managerUrl),
      });
      return body;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await noteIfCapReached(locked, error);
      const code = error instanceof CapReached ? "over_cap" : error.code === "CONFLICT" ? "bad_host" : "not_rented";
      await giveUp(locked, instance, code, `Not rented: ${discreetMessageOf(error)}`, NOT_SENT);
      return null;
    }
  });
}

async function settleFailedCreate(services: Uses<"market">, row: Deploy, error: VastError): Promise<void> {
  if (error.kind === "unclear") {
    // It may exist. The sweep looks for its label.
    await markCreateUnanswered(services.db, row.id, error.message);
    return;
  }
  if (error.kind === "offer_gone") await services.market.forget(row.offerId);
  const accountWide = isVastError(error, "account_refused", "no_credit", "auth", "two_factor", "wrong_account");
  if (accountWide) await noteAccountRefusal(services, error);
  await withInstance(services, row.id, async (locked, instance) => {
    if (instance.state === "killed") return confirmTeardowns(locked, and(hasId(row.id), isNull(instances.vastId)));
    if (instance.state !== "requested") return;
    // A 429 is the one answer that allows a second create.
    if (error.kind === "throttled") {
      await retryLater(locked, instance, error.message, { createSentAt: null, tokenHash: null });
      return;
    }
    const reason = `Not rented: ${error.kind === "offer_gone" ? "the offer was gone or taken" : error.message}`;
    const code = accountWide ? "account_refused" : "not_rented";
    await kill(locked, instance, { actor: MONITOR, code, reason, nothingRented: true });
  });
}

function giveUp(services: Store, row: Instance, code: KillCode, reason: string, cause?: string): Promise<void> {
  return withInstance(services, row.id, async (locked, instance) => {
    if (instance.state !== "killed") await kill(locked, instance, { actor: MONITOR, code, reason, cause });
  });
}
