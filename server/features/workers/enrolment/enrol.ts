import { createHmac } from "node:crypto";
import { eq } from "drizzle-orm";
import { joinWorkload, takeOver } from "../../../core/fleet/adopt";
import type { Uses } from "../../../core/fleet/services";
import { benchmarkGate } from "../../../core/workloads/benchmark-gate";
import { Refusal } from "../../../lib/errors";
import { rateLimit } from "../../../lib/rate-limit";
import { hashSecret } from "../../../lib/secrets";
import { appendEvent, exclusively, WORKER } from "../../../store";
import { findInstance, getInstance, markTokenUsed, setToken } from "../../../store/instances";
import { type Instance, instances, type Workload } from "../../../store/schema";
import { lookUpRental, requireVastId } from "./look-up";

const lookUps = rateLimit("enrolments of instances that Vast has not listed yet", 10, 60);

/** Derived, not drawn, so that a repeated register gets the same token although only its hash is stored. */
function ownToken(enrolmentToken: string, vastId: number): string {
  return `vmw_${createHmac("sha256", enrolmentToken).update(String(vastId)).digest("base64url").slice(0, 32)}`;
}

/** Lets a rental that was started with a workload's enrolment token join the fleet. Safe to repeat. */
export async function enrol(
  services: Uses<"installationId" | "vast">,
  { workload, secret }: { workload: Workload; secret: string },
  label: string | null | undefined,
): Promise<{ instance: Instance; token: string }> {
  const vastId = requireVastId(label);
  const token = ownToken(secret, vastId);
  const tokenHash = hashSecret(token);
  const enrolled = await findInstance(services.db, eq(instances.tokenHash, tokenHash));
  if (enrolled) return { instance: enrolled, token };

  const listing = await lookUpRental(services, vastId, lookUps);
  // One answer for both, so that a token's holder learns nothing about the account's other rentals.
  if (listing?.tokenHash !== hashSecret(secret)) {
    throw new Refusal("FORBIDDEN", `Vast shows no instance ${vastId} on this account that was started with this token`);
  }

  const instance = await exclusively(services, async (locked) => {
    const managed = await findInstance(locked.db, eq(instances.vastId, vastId));
    if (!managed) {
      return takeOver(locked, WORKER, listing, {
        workload,
        reason: `Rented by hand, and enrolled with the token of ${workload.name}`,
        values: {
          origin: "enrolled",
          state: "loading",
          tokenHash,
          tokenUsed: true,
          minRate: benchmarkGate(workload, listing.dphTotal),
        },
      });
    }
    if (managed.tokenHash === tokenHash || managed.state === "killed") return managed;
    // It was adopted before its worker called.
    await setToken(locked.db, managed.id, tokenHash);
    await markTokenUsed.alone(locked.db, { id: managed.id });
    if (managed.workload === null) await joinWorkload(locked.db, managed.id, workload);
    const reason = `Its worker enrolled with the token of ${workload.name}`;
    await appendEvent(locked, WORKER, { type: "note", instanceId: managed.id, reason });
    return getInstance(locked.db, managed.id);
  });
  return { instance, token };
}
