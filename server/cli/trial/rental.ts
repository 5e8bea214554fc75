import { type Clock, MINUTE, msBetween } from "../../lib/clock";
import { messageOf } from "../../lib/errors";
import { spanInWords } from "../../lib/text";
import type { VastClient } from "../../vast/client";
import { isVastError } from "../../vast/errors";
import type { VastInstance } from "../../vast/types";
import type { Findings } from "./findings";
import { POLL_MS } from "./wait";

/** How long a new instance may take to be listed, as with the monitor's default grace period. */
export const LISTING_GRACE_MS = 3 * MINUTE;
const SLOW_TEARDOWN_MS = MINUTE;

/** What a trial may have rented. */
export interface TrialRental {
  label: string;
  tokenHash: string;
  /** When a create left that may have rented. */
  sentAt: Date | null;
  vastId: number | null;
}

/** By its id once that is known, and until then by marks that no other instance has. */
export async function findListed(vast: VastClient, rental: TrialRental): Promise<VastInstance | undefined> {
  const isOurs = ({ id, label, tokenHash }: VastInstance) =>
    rental.vastId === null ? label === rental.label || tokenHash === rental.tokenHash : id === rental.vastId;
  // A filtered list is one page, where a long one may not get through beside a running manager.
  const filters =
    rental.vastId === null ? [{ label: { in: [rental.label] } }, undefined] : [{ id: { in: [rental.vastId] } }];
  for (const filter of filters) {
    for await (const page of vast.listPages(filter)) {
      const found = page.instances.find(isOurs);
      if (found) return found;
    }
  }
}

export interface TeardownParts {
  /** One that no interruption ends. */
  vast: VastClient;
  clock: Clock;
  findings: Findings;
  /** Told each minute for as long as the rental may still bill. */
  onSlow(problem: string): void;
}

/** Returns only when Vast shows the rental gone, or whole listings over the grace period have never shown it. */
export async function tearDown({ vast, clock, findings, onSlow }: TeardownParts, rental: TrialRental): Promise<void> {
  const { sentAt } = rental;
  if (!sentAt) return;
  const began = clock.now();
  let toldAt = began;
  let accepted = false;

  /** What is left to wait for, or null. */
  async function attempt(createdAt: Date): Promise<string | null> {
    const askedAt = clock.now();
    rental.vastId ??= (await findListed(vast, rental))?.id ?? null;
    if (rental.vastId === null) {
      return msBetween(createdAt, askedAt) < LISTING_GRACE_MS
        ? "The create may have rented, but nothing is listed"
        : null;
    }
    await vast.destroy(rental.vastId);
    if (!accepted) findings.note("destroy", "held", `Instance ${rental.vastId}`);
    accepted = true;
    if ((await vast.show(rental.vastId)).instance) return "Vast accepted the destroy, but still shows it";
    const gone = `Gone after ${spanInWords(msBetween(began, clock.now()))}`;
    try {
      if (await findListed(vast, rental)) return "Vast accepted the destroy, but still lists it";
      findings.note("confirm", "held", gone);
    } catch (error) {
      // Show-one is what confirms a teardown for the monitor too.
      findings.note("confirm", "untested", `${gone}, but the list cannot be read: ${messageOf(error)}`);
    }
    return null;
  }

  for (;;) {
    const problem = await attempt(sentAt).catch((error) =>
      isVastError(error, "two_factor")
        ? "Vast wants a login: run `vast-manager doctor` in another terminal"
        : messageOf(error),
    );
    if (problem === null) return;
    if (msBetween(toldAt, clock.now()) >= SLOW_TEARDOWN_MS) {
      toldAt = clock.now();
      onSlow(problem);
    }
    await clock.sleep(POLL_MS);
  }
}
