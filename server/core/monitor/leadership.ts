import { SECOND } from "../../lib/clock";
import { messageOf } from "../../lib/errors";
import { singleFlight } from "../../lib/single-flight";
import type { Services } from "../fleet/services";

const CLAIM_EVERY_MS = 2 * SECOND;
/** Shorter than the silence after which PostgreSQL frees the lock, so a cut-off leader stops before another starts. */
const LEASE_MS = 6 * SECOND;

export interface Leadership {
  readonly leading: boolean;
  /** Settles once the leader's work has wound down. Abort `services.signal` first. */
  stop(): Promise<void>;
}

/** Calls `lead` each time that this process becomes the leader. Its services abort when the lead is lost. */
export async function contendForLeadership(
  services: Pick<Services, "database" | "log" | "signal" | "until">,
  lead: (services: Services) => Promise<{ idle(): Promise<void> }>,
): Promise<Leadership> {
  const { database, log, signal } = services;
  let reign: { term: number; ending: AbortController; lease: NodeJS.Timeout } | null = null;
  let work: { idle(): Promise<void> } | undefined;

  function stepDown(why: string) {
    if (!reign) return;
    reign.ending.abort();
    clearTimeout(reign.lease);
    reign = null;
    if (!signal.aborted) log.warn(`No longer leading the monitor: ${why}`);
  }

  const claim = singleFlight(
    async () => {
      if (signal.aborted) return;
      const held = await database.claimLeadership();
      if (held?.term !== reign?.term) stepDown("its database session ended");
      reign?.lease.refresh();
      if (!held || reign) return;

      const ending = new AbortController();
      reign = { term: held.term, ending, lease: setTimeout(stepDown, LEASE_MS, "the database did not answer in time") };
      log.info("Leading the monitor");
      work = await lead(services.until(ending.signal));
    },
    (err) => stepDown(messageOf(err)),
  );
  await claim.run();
  const timer = setInterval(claim.runIfIdle, CLAIM_EVERY_MS);

  return {
    get leading() {
      return reign !== null;
    },
    async stop() {
      clearInterval(timer);
      await claim.idle();
      stepDown("shutting down");
      await work?.idle();
    },
  };
}
