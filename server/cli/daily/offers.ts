import type { Outputs } from "../../api/client";
import { dollars, perHour } from "../../lib/text";
import { CommandFailure } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { columns, type OutputOptions, print } from "../terminal/output";
import { note } from "../terminal/progress";
import { gpusOf, rateInWords } from "./ls";

export type Offer = Outputs["offers"]["search"]["offers"][number];

interface OfferOptions extends OutputOptions {
  workload?: string;
  filter?: string;
  disk?: number;
  interruptible?: boolean;
  best?: boolean;
  limit: number;
}

function offerTable(offers: Offer[]): string[] {
  const rows = offers.map(({ estimate, ...offer }) => [
    String(offer.id),
    gpusOf(offer),
    offer.gpuRamMb === null ? "-" : `${Math.round(offer.gpuRamMb / 1024)} GB`,
    perHour(offer.dphTotal),
    rateInWords(estimate.rate),
    estimate.costPerUnit === null ? "-" : dollars(estimate.costPerUnit),
    offer.reliability === null ? "-" : `${(offer.reliability * 100).toFixed(1)}%`,
    offer.location ?? "-",
    offer.badHost ? `Banned: ${offer.banReason ?? "no reason given"}` : (estimate.warnings[0] ?? ""),
  ]);
  return columns([["OFFER", "GPUS", "VRAM", "PRICE", "RATE/H", "PER UNIT", "RELIABLE", "LOCATION", "NOTE"], ...rows]);
}

export async function showOffers({ client }: FoundManager, words: string[], options: OfferOptions): Promise<void> {
  const { workload, disk: diskGb, interruptible, best, limit } = options;
  const filter = [options.filter ?? "", ...words].join(" ").trim() || undefined;
  if (best && workload === undefined) throw new CommandFailure("--best needs --workload, whose benchmarks rank them");
  const terms = { filter, diskGb, interruptible };
  const found =
    best && workload !== undefined
      ? await client.offers.best.query({ ...terms, workload })
      : await client.offers.search.query({ ...terms, workload, limit });
  for (const warning of found.warnings) note(warning);
  const offers = found.offers.slice(0, limit);
  const isCut = "complete" in found && offers.length < found.offers.length;
  const none = best ? "No offer has a known rate for this workload." : "No offer matches.";
  print(
    options,
    { ...found, offers, ...(isCut && { complete: false }) },
    offers.length > 0 ? offerTable(offers) : [none],
  );
}
