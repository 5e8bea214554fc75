import { eq } from "drizzle-orm";
import { Refusal } from "../../lib/errors";
import { sum } from "../../lib/sum";
import type { Db } from "../../store";
import { type Batch, batches } from "../../store/schema";
import { TASK_STATES } from "../../store/shapes/tasks";

export async function getBatch(db: Db, id: number): Promise<Batch> {
  const [batch] = await db.select().from(batches).where(eq(batches.id, id));
  if (!batch) throw new Refusal("NOT_FOUND", `There is no batch ${id}`);
  return batch;
}

export const totalOf = (batch: Batch) => sum(TASK_STATES, (state) => batch[state]);

export const batchName = ({ id, name }: Batch) => `Batch ${id}${name ? ` (${name})` : ""}`;

/** The ledger is read only now and then, so a short batch's own time can be the larger figure. */
export const spentOn = ({ spent, cost }: Batch) => Math.max(spent, cost);
