import { hashSecret } from "../lib/secrets";
import type { AccountGuard } from "../vast/client";
import { isVastError, VastError } from "../vast/errors";
import type { Db } from "./db/database";
import { defineRecord } from "./db/records";

/** The Vast account that the fleet's rentals are on, and the last key known to open it. */
export const fleetAccount = defineRecord<{ id: number; keyHash: string }>("account");
/** The account of the last key that was turned away. */
export const otherAccount = defineRecord<{ id: number }>("otherAccount");

/** A key that has been seen on the fleet's account is trusted, so Vast's user route is needed only for a new one. */
export function accountGuard(db: Db, apiKey: string): AccountGuard {
  const keyHash = hashSecret(apiKey);
  let keysAccount: number | null = null;
  return {
    learn(id) {
      keysAccount = id ?? keysAccount;
    },
    async admit(ask) {
      const fleet = await fleetAccount.read(db);
      if (!fleet || (keysAccount === null && fleet.keyHash === keyHash)) return;
      if (keysAccount === null) await ask().catch(refuseUnknown);
      if (keysAccount === null) throw new VastError("refused", "Vast does not name the new key's account");
      if (keysAccount === fleet.id) {
        if (fleet.keyHash !== keyHash) await fleetAccount.write(db, { id: fleet.id, keyHash });
        return;
      }
      await otherAccount.write(db, { id: keysAccount });
      const mismatch = `The key is of Vast account ${keysAccount}, and the fleet is on account ${fleet.id}`;
      throw new VastError("wrong_account", mismatch);
    },
  };
}

/** The call that waited was never sent, so it may be tried again, as after a throttle. */
function refuseUnknown(error: unknown): never {
  if (!isVastError(error, "unclear", "auth")) throw error;
  const unread = `The key is new, and its account cannot be read (that takes user_read). ${error.message}`;
  throw new VastError(error.kind === "auth" ? "auth" : "throttled", unread);
}
