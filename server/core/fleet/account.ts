import { hashSecret } from "../../lib/secrets";
import { type Db, defineRecord, type Store } from "../../store";
import { fleetAccount } from "../../store/fleet-account";
import type { Uses } from "./services";

/** What the leader last learned of the account, kept where every replica can read it. Times are ISO 8601. */
export const inventoryRecord = defineRecord<{
  sweptAt: string | null;
  /** By when the next whole listing should have come. It passes if the leader stalls or dies. */
  staleAt: string | null;
  error: string | null;
}>("inventory");
export const creditRecord = defineRecord<{ dollars: number }>("credit");

export async function readInventory({ db, clock }: Store) {
  const { sweptAt = null, staleAt = null, error = null } = (await inventoryRecord.read(db)) ?? {};
  return { known: error === null && staleAt !== null && clock.now() < new Date(staleAt), sweptAt, error };
}

export async function lastKnownCredit(db: Db): Promise<number | null> {
  return (await creditRecord.read(db))?.dollars ?? null;
}

export async function refreshCredit({ db, vast }: Uses<"vast">) {
  const credit = await vast.credit();
  await creditRecord.write(db, { dollars: credit.dollars });
  return credit;
}

/** The first account stands, until an operator moves the fleet. */
export async function rememberAccount({ db, config }: Uses<"config">, id: number): Promise<void> {
  if (!(await fleetAccount.read(db))) await fleetAccount.write(db, { id, keyHash: hashSecret(config.vast.apiKey) });
}

export const isSpent = (dollars: number) => dollars <= 0;
