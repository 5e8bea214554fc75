import { eq } from "drizzle-orm";
import type { Uses } from "../../../core/fleet/services";
import { Refusal } from "../../../lib/errors";
import type { RateLimit } from "../../../lib/rate-limit";
import { unmanaged } from "../../../store/schema";
import type { VastInstance } from "../../../vast/types";

/** The id in a container's `C.<id>` label, or null. It is the caller's word, until Vast bears it out. */
export function vastIdIn(label: string | null | undefined): number | null {
  const digits = /^(?:C\.)?(\d{1,15})$/i.exec(label?.trim() ?? "")?.[1];
  return digits === undefined ? null : Number(digits);
}

export function requireVastId(label: string | null | undefined): number {
  const vastId = vastIdIn(label);
  if (vastId === null)
    throw new Refusal("BAD_REQUEST", "label must be the container's C.<id>, from VAST_CONTAINERLABEL");
  return vastId;
}

/**
 * What Vast says of a rental on our account. The monitor's last listing nearly always has it, since an image takes
 * longer to pull than a listing to come round. Only `budget` lets a caller cause a call to Vast.
 */
export async function lookUpRental(
  services: Uses<"installationId" | "vast">,
  vastId: number,
  budget: RateLimit,
): Promise<VastInstance | null> {
  const [listed] = await services.db.select().from(unmanaged).where(eq(unmanaged.vastId, vastId));
  if (listed) return listed.listing;
  await budget.spend(services.installationId);
  return (await services.vast.show(vastId)).instance;
}
