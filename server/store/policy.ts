import { eq } from "drizzle-orm";
import type { Db } from "./db/database";
import { scalers } from "./schema";
import { DEFAULT_POLICY, type Policy } from "./shapes/policy";

export async function readPolicy(db: Db, workload: string): Promise<Policy> {
  const [row] = await db.select({ policy: scalers.policy }).from(scalers).where(eq(scalers.workload, workload));
  return { ...DEFAULT_POLICY, ...row?.policy };
}
