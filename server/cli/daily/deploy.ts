import { randomUUID } from "node:crypto";
import type { Client } from "../../api/client";
import { sum } from "../../lib/sum";
import { dollars, instancesInWords, perHour, plural } from "../../lib/text";
import { type ConfirmOptions, confirm } from "../remote/confirm";
import { asFailure, CommandFailure } from "../remote/failures";
import type { FoundManager } from "../remote/find-manager";
import { columns, type OutputOptions, print } from "../terminal/output";
import { note } from "../terminal/progress";
import { ids, isId } from "./arguments";
import { chooseOffers, type Quoted, quote, type Terms } from "./choose-offers";
import { gpusOf, instanceTable } from "./ls";
import {
  awaitInstances,
  hasBooted,
  isUnanswered,
  leaving,
  resending,
  type WaitOptions,
  wantsToWait,
  whyNotRunning,
} from "./waiting";

interface DeployOptions extends OutputOptions, ConfirmOptions, WaitOptions {
  workload?: string;
  count?: number;
  filter?: string;
  maxPrice?: number;
  disk?: number;
  bid?: number;
  minRate?: number;
  maxHours?: number;
  maxDollars?: number;
  idleMinutes?: number;
  requestId?: string;
  dryRun?: boolean;
}

/** Words that are not ids name the workload. */
function readRequest(words: string[], options: DeployOptions) {
  const isOffers = (word: string) => word.split(",").filter(Boolean).every(isId);
  const [workload, ...others] = [options.workload ?? [], words.filter((word) => !isOffers(word))].flat();
  if (workload === undefined) throw new CommandFailure("Name the workload, as in `vast-manager deploy render`");
  if (others.length > 0)
    throw new CommandFailure(`"${others[0]}" is not an offer's id, and the workload is ${workload}`);
  const offerIds = words
    .filter((word) => word.trim() && isOffers(word))
    .reduce((all: number[], word) => ids(word, all), []);
  // As from an unset variable, which must not turn one named offer into a search.
  if (words.some((word) => !word.trim())) throw new CommandFailure("An argument is empty");
  if (offerIds.length > 0 && (options.count !== undefined || options.filter !== undefined)) {
    throw new CommandFailure("--count and --filter are for choosing offers, so they do not go with offers' ids");
  }
  const { maxPrice, disk: diskGb, bid, minRate, maxHours, maxDollars, idleMinutes } = options;
  const terms: Terms = { workload, maxPrice, diskGb, bid, minRate, limits: { maxHours, maxDollars, idleMinutes } };
  return { terms, offerIds, count: offerIds.length || (options.count ?? 1) };
}

function stakesOf(quotes: Quoted[], workload: string): string[] {
  const rows = quotes.map(({ offerId, dphTotal, offer }) => [
    `Offer ${offerId}`,
    perHour(dphTotal),
    ...(offer ? [gpusOf(offer), offer.location ?? ""] : []),
  ]);
  const download = sum(quotes, (each) => each.downloadCost);
  const total = `${plural(quotes.length, "rental")} of ${workload}: ${perHour(sum(quotes, (each) => each.dphTotal))} with disk`;
  return [...columns(rows), download > 0 ? `${total}, and ${dollars(download)} for downloads` : total];
}

/** One for each rental: its own `requestId`, and the instance that an earlier try made with it. */
async function placesFor(client: Client, { workload }: Terms, count: number, given: string | undefined) {
  const base = given ?? randomUUID();
  const places = [];
  for (let index = 0; index < count; index++) {
    const requestId = index === 0 ? base : `${base}/${index + 1}`;
    const earlier = given === undefined ? null : (await client.deploy.find.query({ workload, requestId })).id;
    if (earlier !== null) note(`Instance ${earlier} was already deployed for this --request-id.`);
    places.push({ index, requestId, id: earlier });
  }
  return { base, places };
}

export async function deploy({ client }: FoundManager, words: string[], options: DeployOptions): Promise<void> {
  const { terms, offerIds, count } = readRequest(words, options);
  const { base, places } = await placesFor(client, terms, count, options.requestId);
  const open = places.filter(({ id }) => id === null);
  const quotes =
    offerIds.length > 0 || open.length === 0
      ? await Promise.all(open.map(({ index }) => quote(client, terms, Number(offerIds[index]))))
      : await chooseOffers(client, terms, open.length, options.filter);
  const stakes = stakesOf(quotes, terms.workload);
  if (options.dryRun) return print(options, { dryRun: true, offers: quotes }, [...stakes, "Nothing was rented."]);
  if (open.length > 0) await confirm(options, stakes, "Rent?");

  const refusals: CommandFailure[] = [];
  await leaving(`Some may be rented. Repeat this with --request-id ${base}, and none is rented twice.`, async () => {
    for (const [index, place] of open.entries()) {
      const { offerId, dphTotal: maxPrice } = quotes[index] as Quoted;
      const request = { ...terms, offerId, maxPrice, requestId: place.requestId };
      try {
        place.id = (await resending(() => client.deploy.create.mutate(request))).id ?? null;
      } catch (error) {
        if (isUnanswered(error)) throw error;
        refusals.push(asFailure(error));
      }
    }
  });
  await report(
    client,
    places.flatMap(({ id }) => id ?? []),
    refusals,
    options,
  );
}

async function report(client: Client, rented: number[], refusals: CommandFailure[], options: DeployOptions) {
  const problems = refusals.map(({ message }) => message);
  if (rented.length > 0) {
    const behind = `Deployed, and billing until killed: ${instancesInWords(rented.map((id) => ({ id })))}.`;
    const instances = await leaving(behind, () => awaitInstances(client, rented, hasBooted, options));
    print(options, { id: rented[0], ids: rented, instances }, instanceTable(instances));
    if (wantsToWait(options)) problems.push(...instances.flatMap(whyNotRunning));
  }
  if (problems.length > 0) throw new CommandFailure(problems.join("\n"), refusals[0]?.exitCode);
}
