import { autopilotBlock } from "../../core/fleet/autopilot-gate";
import { type Deploying, deploy, PRICE_RISE_ACCEPTED } from "../../core/fleet/deploy";
import { requireCredit, requireMayRent } from "../../core/fleet/may-spend";
import { PRICE_TOLERANCE } from "../../core/fleet/money-gate";
import { priceOf } from "../../core/market/bids";
import { getWorkload } from "../../core/workloads/workloads";
import { Refusal } from "../../lib/errors";
import { ROLLOUT } from "../../store";
import type { Rollout } from "../../store/schema";
import { roomOf } from "../autopilot/scaler/situation";
import { chooseOffer } from "./choose-offer";
import { decide } from "./decide";
import { type Row, readScene, type Scene } from "./scene";

/** An operator may have given it more disk than its revision asks for. Vast rounds the size. */
function diskFor({ workload, specs }: Scene, { diskGb, revision }: Row): number {
  const usual = specs.get(revision ?? 0)?.diskGb ?? workload.diskGb;
  return diskGb !== null && diskGb > usual + 1 ? Math.max(Math.round(diskGb), workload.diskGb) : workload.diskGb;
}

/** Saves the deploy of a replacement. Gives what stands in the way instead, or throws a Refusal. */
export async function rentReplacement(services: Deploying, scene: Scene, rollout: Rollout, old: Row) {
  const { workload } = scene;
  await requireMayRent(services, workload);
  await requireCredit(services);
  const block = await autopilotBlock(services, "replace");
  if (block) return `${block}.`;
  const diskGb = diskFor(scene, old);
  const choice = await chooseOffer(services, scene, { rollout, old, diskGb });
  if (typeof choice === "string") return choice;

  await deploy(services, ROLLOUT, {
    offerId: choice.offerId,
    workload: workload.name,
    diskGb,
    maxPrice: choice.dphTotal * PRICE_RISE_ACCEPTED,
    limits: old.ownLimits,
    trial: { role: "replacement", rollout: rollout.id, of: old.id },
    reason: `It replaces instance ${old.id} with revision ${rollout.revision}, once it is ready`,
    async check(locked, offer) {
      const current = await readScene(locked, await getWorkload(locked.db, workload.name));
      const step = decide(current);
      const room = roomOf(current.situation);
      const isDue = step.do === "rent" && step.old.id === old.id && step.rollout.id === rollout.id;
      const fits = room.instances >= 1 && priceOf(offer, workload.bid) <= room.dph + PRICE_TOLERANCE;
      if (!isDue || !fits) throw new Refusal("CONFLICT", "The fleet changed while the offer was being quoted");
    },
  });
  return null;
}
