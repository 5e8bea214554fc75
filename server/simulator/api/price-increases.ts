import { z } from "zod";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";

const SECONDS_PER_HOUR = 3600;
const answerSchema = z.strictObject({ pending_price_increase_id: z.number().int() });

export function listPriceIncreases({ live }: Account): Reply {
  const rows = [...live.values()].flatMap(({ id, row, proposal }) =>
    proposal
      ? {
          pending_price_increase_id: proposal.id,
          contract_id: id,
          host_id: row.host_id,
          old_gpu_costpersec: row.dph_base / SECONDS_PER_HOUR,
          new_gpu_costpersec: proposal.dph_base / SECONDS_PER_HOUR,
          old_disk_ram_costpersec: null,
          new_disk_ram_costpersec: null,
          contract_end_date: row.end_date,
          ask_end_date: proposal.end_date,
        }
      : [],
  );
  return ok({ success: true, count: rows.length, truncated: false, pending_price_increases: rows });
}

export function answerPriceIncrease(account: Account, { body }: Call, url: URL): Reply {
  const parsed = answerSchema.safeParse(body);
  if (!parsed.success) return refusal(422, "invalid_args", z.prettifyError(parsed.error));
  const rental = [...account.live.values()].find(
    ({ proposal }) => proposal?.id === parsed.data.pending_price_increase_id,
  );
  if (!rental?.proposal) return ERROR_REPLIES.noPendingPriceIncrease;
  const { dph_base, end_date } = rental.proposal;
  rental.proposal = null;
  if (url.pathname.includes("accept")) {
    // The rest of the present term keeps its price.
    const termLeftMs = Math.max(0, (rental.row.end_date ?? 0) * 1000 - account.now);
    account.ledger.after(termLeftMs, () => account.update(rental, { dph_base }));
    account.update(rental, { end_date });
  }
  return ok({ success: true, ...parsed.data, contract_id: rental.id });
}
