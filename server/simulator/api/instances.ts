import { z } from "zod";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { rentalRow } from "../model/rental-row";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";
import { invalid } from "./query";

export function showInstance(account: Account, { id = 0 }: Call): Reply {
  const rental = account.live.get(id);
  const hidden = rental && account.quirks.showOmitsUnlisted && rental.hiddenThrough > account.listings;
  return ok({ instances: rental && !hidden ? rentalRow(rental, account.now) : null });
}

export function destroyInstance(account: Account, { id }: Call): Reply {
  if (!id) return ERROR_REPLIES.badId;
  const rental = account.live.get(id);
  if (!rental) return account.quirks.goneError === "not_found" ? ERROR_REPLIES.notFound : ERROR_REPLIES.noSuchInstance;
  account.destroy(rental);
  return ok();
}

const bulkSchema = z.object({ instance_ids: z.array(z.number().int()).min(1).max(64) });

export function destroyInstances(account: Account, { body }: Call): Reply {
  const parsed = bulkSchema.safeParse(body);
  if (!parsed.success) return invalid("invalid_args", parsed.error);
  for (const [index, id] of parsed.data.instance_ids.entries()) {
    const rental = account.live.get(id);
    const skipped = account.quirks.bulkDestroyPartial && index % 2 === 1;
    if (rental && !skipped) account.destroy(rental);
  }
  return ok();
}

export function setState(account: Account, { id = 0, body }: Call): Reply {
  const rental = account.live.get(id);
  if (!rental) return ERROR_REPLIES.noSuchInstance;
  if (body.state === "stopped") {
    account.orderStop(rental);
    return ok();
  }
  if (body.state !== "running") return ERROR_REPLIES.ordinary;
  if (account.ledger.credit <= 0) return ERROR_REPLIES.missingBilling;
  if (account.hasExpired(rental)) return refusal(400, "invalid_args", "The contract has expired");
  return account.start(rental) ? ok() : ERROR_REPLIES.startQueued;
}

export function rebootInstance(account: Account, { id = 0 }: Call): Reply {
  const rental = account.live.get(id);
  if (!rental) return ERROR_REPLIES.noSuchInstance;
  // An offline host never hears of it.
  if (rental.containerIsUp && !rental.offline) account.reboot(rental);
  return ok();
}

export function setLabel(account: Account, { id = 0, body: { label } }: Call): Reply {
  const rental = account.live.get(id);
  if (!rental) return ERROR_REPLIES.noSuchInstance;
  if (typeof label !== "string" && label !== null) return ERROR_REPLIES.ordinary;
  if (label && label.length > 1024) return ERROR_REPLIES.labelTooLong;
  account.update(rental, { label });
  return ok();
}
