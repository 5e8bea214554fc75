import { publicUrlProblem } from "../../lib/config";
import { Refusal } from "../../lib/errors";
import { firstRaised, type Store } from "../../store";
import type { Workload } from "../../store/schema";
import { isSpent, lastKnownCredit, refreshCredit } from "./account";
import { isDialled } from "./link";
import type { Services, Uses } from "./services";

/** Returns the URL for workers that are not dialled. */
export function requirePublicUrl({ config }: Pick<Services, "config">, workload?: Workload): string {
  const problem = publicUrlProblem(config);
  if (!problem && config.publicUrl) return config.publicUrl;
  const lacksSsh = config.workerLink === "ssh" && workload?.launch === "args";
  const why = lacksSsh ? `${workload.name} is launched without SSH, so it cannot be dialled, and ${problem}` : problem;
  throw new Refusal("PRECONDITION_FAILED", `${why}. Set it and restart.`);
}

export const LOG_IN_FIRST = "Vast wants a two-factor login first. Give it on the Fleet page, or with vast.login.";

const WRONG_ACCOUNT =
  "The API key is another Vast account's. Put the right key back, or move the fleet on the Fleet page.";

async function wasCreditSpent({ db }: Store): Promise<boolean> {
  const known = await lastKnownCredit(db);
  return known !== null && isSpent(known);
}

/** Goes by the last read and never calls Vast, so it can run in a transaction. */
export async function requireCredit(store: Store): Promise<void> {
  if (await wasCreditSpent(store)) {
    throw new Refusal("PRECONDITION_FAILED", "The Vast account has no credit left. Top it up first.");
  }
}

/** Asks Vast again before it refuses, so that a top-up counts at once. */
export async function requireFreshCredit(services: Uses<"vast">): Promise<void> {
  if (await wasCreditSpent(services)) await refreshCredit(services);
  await requireCredit(services);
}

/** Throws a Refusal if a rental for this workload would come to nothing, whoever orders it. */
export async function requireMayRent(services: Uses<"config" | "hooks">, workload: Workload): Promise<void> {
  if (!isDialled(services.config, workload)) requirePublicUrl(services, workload);
  await services.hooks.requireWorkersHeard(services, workload);
  const locked = await firstRaised(services.db, ["two_factor", "wrong_account"]);
  if (locked) throw new Refusal("PRECONDITION_FAILED", locked === "two_factor" ? LOG_IN_FIRST : WRONG_ACCOUNT);
}
