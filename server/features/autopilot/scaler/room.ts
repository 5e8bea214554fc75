import { eq } from "drizzle-orm";
import { addressUntried, rentalsLeftToTryAddress } from "../../../core/fleet/address";
import { budgetsOf } from "../../../core/fleet/budgets";
import { commitments } from "../../../core/fleet/commitments";
import type { Uses } from "../../../core/fleet/services";
import { instancesInWords } from "../../../lib/text";
import { readSettings } from "../../../store";
import { instances } from "../../../store/schema";
import type { PlanInput } from "./plan-types";
import { roomOf, type Situation } from "./situation";
import { dollarsPerHour } from "./words";

const tightest = (...bounds: [left: number, words: string][]) => bounds.reduce((a, b) => (b[0] < a[0] ? b : a));

/** A stopped instance makes nothing, so it is easily overlooked. */
function reached(bound: string, own: { id: number }[], othersToo = false): string {
  // Those of other workloads go unnamed, since a token that is limited to this one reads its plan.
  const stopped = [own.length > 0 && instancesInWords(own), othersToo && "instances of other workloads"].filter(
    Boolean,
  );
  return `${bound} is reached${stopped.length > 0 ? `, counting stopped ${stopped.join(", and ")}` : ""}.`;
}

/** What every cap, limit and budget leaves for this workload's rentals, and which binds. */
export async function readRoom(
  services: Uses<"config" | "hooks">,
  situation: Situation,
): Promise<Required<Pick<PlanInput, "room" | "bounds" | "budgets">>> {
  const { workload, policy, workers } = situation;
  const [caps, committed, own] = [await readSettings(services.db), await commitments(services), roomOf(situation)];
  const allStopped = await services.db.$count(instances, eq(instances.state, "stopped"));
  const ownStopped = workers.filter(({ state }) => state === "stopped");
  const [dph, dphBound] = tightest(
    [own.dph, "The workload's spending limit"],
    [caps.maxDph - committed.dph, `The account's spend cap of ${dollarsPerHour(caps.maxDph)}`],
  );
  const [count, countBound] = tightest(
    [own.instances, reached(`The workload's limit on instances, ${policy.maxInstances},`, ownStopped)],
    [
      caps.maxInstances - committed.count,
      reached(`The account's instance cap of ${caps.maxInstances}`, ownStopped, allStopped > ownStopped.length),
    ],
    [await rentalsLeftToTryAddress(services, workload), addressUntried(services.config, workload)],
  );
  const budgets = await budgetsOf(services, workload);
  return { room: { dph, instances: count }, bounds: { dph: dphBound, instances: countBound }, budgets };
}
