import { z } from "zod";
import { type Account, ALL_STOPPED } from "../model/account";
import type { Call } from "../model/faults";
import { DEFAULT_DISK_GB } from "../model/offer";
import { ERROR_REPLIES, offerGone, ok, type Reply, refusal } from "../model/replies";
import { invalid } from "./query";

const MAX_ENV_LENGTH = 32_768;
const MAX_PORTS = 64;

const envSchema = z
  .record(z.string(), z.string())
  .refine((env) => Object.entries(env).flat().join("").length <= MAX_ENV_LENGTH, `len(env) > ${MAX_ENV_LENGTH}`)
  .refine((env) => Object.keys(env).filter((key) => key.startsWith("-p ")).length <= MAX_PORTS, "too many ports");

const bodySchema = z.looseObject({
  image: z.string().min(1),
  env: envSchema.nullish(),
  label: z.string().nullish(),
  onstart: z.string().nullish(),
  args: z.array(z.string()).nullish(),
  disk: z.number().min(DEFAULT_DISK_GB).nullish(),
  price: z.number().nullish(),
  runtype: z.string().nullish(),
  cancel_unavail: z.boolean().nullish(),
  target_state: z.enum(["running", "stopped"]).nullish(),
});

export function createInstance(account: Account, call: Call): Reply {
  const parsed = bodySchema.safeParse(call.body);
  if (!parsed.success) return invalid("invalid_args", parsed.error);
  const body = parsed.data;
  const { image, label, onstart, args, price, disk } = body;
  const argsLength = (onstart ?? "").length + (args ?? []).join(" ").length;
  if (image.length > 1024 || (label ?? "").length > 256 || argsLength > 16_384) return ERROR_REPLIES.tooLong;
  if (price != null && (price < 0.001 || price > 128)) return ERROR_REPLIES.invalidPrice;
  if (account.ledger.credit <= 0) return ERROR_REPLIES.insufficientCredit;

  const { market, quirks } = account;
  const offerId = call.id ?? 0;
  const taken = market.taken.get(offerId);
  const offer = taken ?? market.open.get(offerId);
  if (!offer) return offerGone(offerId, quirks.offerGoneStatus);
  if (!offer.fields.rentable) return ERROR_REPLIES.offerTaken;
  if (!taken && quirks.slicesOverlap && market.overlapsRental(offer)) return ERROR_REPLIES.gpuConflict;
  if (account.ledger.dph + (price ?? offer.fields.dph_base) > quirks.spendLimitDph) return ERROR_REPLIES.spendRateLimit;
  if (taken && (body.cancel_unavail ?? price == null)) return ERROR_REPLIES.offerTaken;
  if ((disk ?? 0) > offer.fields.disk_space) return refusal(400, "invalid_args", "Not enough disk space on this offer");

  const rental = account.open(offer, body);
  if (!taken) market.take(offer, rental.id);
  rental.gpusTaken = taken !== undefined || (price != null && price < offer.fields.min_bid);
  rental.hiddenThrough = quirks.unlistedListings > 0 ? account.listings + quirks.unlistedListings : 0;
  if (price == null) rental.row.dph_base *= quirks.listedPriceFactor;

  const unscheduled = rental.gpusTaken || quirks.createUnscheduled;
  if (unscheduled || body.target_state === "stopped") account.update(rental, ALL_STOPPED);
  else account.start(rental);
  if (unscheduled) return ok({ success: false, new_contract: rental.id });
  return ok({ success: true, new_contract: rental.id, instance_api_key: rental.apiKey });
}
