import { Refusal } from "../../lib/errors";
import { hashSecret } from "../../lib/secrets";
import { plural } from "../../lib/text";
import { type Actor, appendEvent, clearCondition, exclusively } from "../../store";
import { fleetAccount } from "../../store/fleet-account";
import { findInstances, mayBill } from "../../store/instances";
import { unmanaged } from "../../store/schema";
import { creditRecord } from "./account";
import { letGo } from "./let-go";
import type { Uses } from "./services";

/** Makes the key's account the fleet's. Returns how many instances are left behind. Repeating it does nothing. */
export async function moveAccount(services: Uses<"config" | "vast">, actor: Actor, accountId: number): Promise<number> {
  const { id, dollars } = await services.vast.user();
  if (id !== accountId) throw new Refusal("CONFLICT", `The key is of Vast account ${id}, not of ${accountId}`);
  return exclusively(services, async (locked) => {
    const old = await fleetAccount.read(locked.db);
    if (!old || old.id === id) return 0;
    const left = await findInstances(locked.db, mayBill);
    const reason = `Written off: the fleet moved to Vast account ${id}, and its rental may still bill on account ${old.id}`;
    for (const instance of left) await letGo(locked, instance, { actor, code: "account_moved", reason });
    await fleetAccount.write(locked.db, { id, keyHash: hashSecret(services.config.vast.apiKey) });
    await creditRecord.write(locked.db, { dollars });
    await locked.db.delete(unmanaged);
    const moved = `The fleet moved from Vast account ${old.id} to ${id}, leaving ${plural(left.length, "instance")} behind`;
    await appendEvent(locked, actor, { type: "settings", changed: ["account"], reason: moved });
    await clearCondition(locked, { kind: "wrong_account" }, actor);
    return left.length;
  });
}
