import { Counter, Histogram, Registry } from "prom-client";
import type { Services, Uses } from "../../core/fleet/services";
import { msBetween, SECOND } from "../../lib/clock";
import type { Scope } from "../../store";
import { PREFIX, readFleetGauges } from "./fleet-gauges";

/** Counts from now until `stop`. `scrape` adds the fleet's gauges to the counts, which a limited scope lacks. */
export function collectMetrics(services: Uses<"feed" | "installationId" | "vastCalls">) {
  const own = new Registry();
  countVastCalls(services, own);
  return {
    stop: timePushes(services, own),
    scrape: async (scope: Scope) => Registry.merge([await readFleetGauges(services, scope), ...(scope ? [] : [own])]),
  };
}

function countVastCalls({ vastCalls }: Pick<Services, "vastCalls">, registry: Registry): void {
  const calls = new Counter({
    name: `${PREFIX}vast_calls_total`,
    help: "This replica's calls to Vast; any outcome but ok is an error",
    labelNames: ["endpoint", "outcome"],
    registers: [registry],
  });
  const durations = new Histogram({
    name: `${PREFIX}vast_call_duration_seconds`,
    help: "How long Vast took to answer this replica",
    labelNames: ["endpoint"],
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
    registers: [registry],
  });
  vastCalls.on("call", ({ endpoint, outcome, ms }) => {
    calls.inc({ endpoint, outcome });
    durations.observe({ endpoint }, ms / SECOND);
  });
}

function timePushes({ feed, clock }: Uses<"feed">, registry: Registry): () => void {
  const delays = new Histogram({
    name: `${PREFIX}push_delay_seconds`,
    help: "From an event's time until this replica hands it to its dashboards",
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [registry],
  });
  return feed.subscribe((events) => {
    const now = clock.now();
    // Another replica's clock may be ahead.
    for (const { at } of events) delays.observe(Math.max(0, msBetween(new Date(at), now)) / SECOND);
  });
}
