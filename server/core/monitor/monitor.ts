import { eq, isNotNull, or, type SQL } from "drizzle-orm";
import { msBetween } from "../../lib/clock";
import { singleFlight } from "../../lib/single-flight";
import { exclusively } from "../../store";
import { endRetryWaits, isTearingDown } from "../../store/instances";
import { instances } from "../../store/schema";
import type { Services } from "../fleet/services";
import { sendOrders } from "./act-orders";
import { sendCreates } from "./act-rent";
import { awaitsDestroy, confirmDestroys, sendDestroys } from "./act-teardown";
import { createDowntimeKeeper, stallMsAt } from "./downtime";
import { judge } from "./judge";
import { deadlinesApply, type Knowledge, noKnowledge } from "./knowledge";
import { createObserver } from "./observe";
import { announceTerms, createProposalReader } from "./terms";
import { restartGracePeriods } from "./tracks";

const hasIntent = or(eq(instances.state, "requested"), isNotNull(instances.pendingOrder), isTearingDown);

export interface Monitor {
  /** Observe, then decide. Ticks may overlap: one that finds a sweep under way probes between its pages. */
  tick(): Promise<void>;
  /** Sends Vast the saved intents that are due. */
  act(): Promise<void>;
  idle(): Promise<void>;
}

/** Where features have a say in the monitor's steps. The entry plugs them in. */
export interface MonitorHooks {
  /** Runs `destroy` on the rows of `doomed`, and may hold some back for a moment. */
  aroundDestroys(
    services: MonitorServices,
    doomed: SQL | undefined,
    destroy: (ready: SQL | undefined) => Promise<void>,
  ): Promise<void>;
  /** Brings rows up to date before each judgement, and may hold back acts until it has. */
  review(
    services: MonitorServices,
    knowledge: Knowledge,
  ): Promise<{ blocksActs: boolean; before(judge: () => Promise<void>): Promise<void> }>;
}

export type MonitorServices = Omit<Services, "feed" | "logLines" | "vastCalls">;

/** One leader's monitor. It keeps no timers; `schedule.ts` drives it, and tests step it by hand. */
export async function createMonitor(services: MonitorServices, hooks: MonitorHooks, tickMs: number): Promise<Monitor> {
  const knowledge = noKnowledge();
  const observer = createObserver(services, knowledge, tickMs);
  const forgiveDowntime = createDowntimeKeeper(services, tickMs);
  const review = await hooks.review(services, knowledge);
  let judgedAt = services.clock.now();
  let anyIntent = true;
  let sweepsAwaited = 0;

  // Each step has a lane of its own, so that a slow or throttled endpoint holds up no other.
  const lane = (step: string, task: () => Promise<void>) =>
    singleFlight(task, (err) => {
      if (!services.signal.aborted) services.log.warn({ err, step }, "A monitor step failed, and will be repeated");
    });
  const lanes = {
    sweep: lane("sweep", observer.sweep),
    probe: lane("probe", observer.probe),
    missing: lane("confirm missing", observer.confirmMissing),
    credit: lane("credit", observer.readCredit),
    judge: lane("judge", async () => {
      const now = services.clock.now();
      if (msBetween(judgedAt, now) > stallMsAt(tickMs)) restartGracePeriods(knowledge.tracks, now);
      await forgiveDowntime(deadlinesApply(knowledge));
      // Also after a failure: one row that cannot be saved must not put off every other verdict for ever.
      await review
        .before(() => judge(services, knowledge))
        .finally(() => {
          judgedAt = services.clock.now();
        });
    }),
    proposals: lane("price proposals", createProposalReader(services)),
    terms: lane("terms", () => announceTerms(services)),
    // One small query spares an idle fleet six wide ones.
    intents: lane("look for intents", async () => {
      anyIntent = (await services.db.$count(instances, hasIntent)) > 0;
    }),
    create: lane("create", () => sendCreates(services, knowledge)),
    order: lane("stop or start", () => sendOrders(services, knowledge.tracks)),
    destroy: lane("destroy", () =>
      hooks.aroundDestroys(services, awaitsDestroy, (ready) => sendDestroys(services, ready)),
    ),
    confirm: lane("confirm destroy", () => confirmDestroys(services)),
  };

  async function lookCloserAndJudge() {
    await Promise.all([lanes.missing.runIfIdle(), lanes.credit.runIfIdle()]);
    await lanes.judge.run();
  }

  async function sweep() {
    sweepsAwaited++;
    await lanes.sweep.runIfIdle();
    sweepsAwaited--;
    await lookCloserAndJudge();
  }

  /** Between the pages of a long sweep, a tick is a probe. Beside a new sweep, one that shows nothing needs no judgement. */
  async function look() {
    if (!observer.isProbeWorthwhile()) return sweep();
    const sweeping = sweepsAwaited > 0 ? undefined : sweep();
    await lanes.probe.runIfIdle();
    await Promise.all([sweeping, (!sweeping || observer.probeShowsAny()) && lookCloserAndJudge()]);
  }

  // The last leader's waits end with it.
  await exclusively(services, endRetryWaits);

  return {
    async tick() {
      await Promise.all([look(), lanes.proposals.runIfIdle()]);
      await lanes.terms.runIfIdle();
    },
    async act() {
      await lanes.intents.run();
      if (!anyIntent || review.blocksActs) return;
      await Promise.all([lanes.create.run(), lanes.order.run(), lanes.destroy.run().then(lanes.confirm.run)]);
    },
    async idle() {
      await Promise.all(Object.values(lanes).map((each) => each.idle()));
    },
  };
}
