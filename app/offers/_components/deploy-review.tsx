import { TriangleAlert } from "lucide-react";
import { gpuLabel, isGone } from "@/app/_instance/instance";
import { formatDph, formatMoney, formatRate } from "@/app/_lib/format";
import { useFleetStatus, useInstances } from "@/app/_lib/live";
import { useSession } from "@/app/_lib/session";
import type { Outputs } from "@/app/_lib/trpc";
import { Meter } from "@/app/ui/meter";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import { Stat, StatGroup } from "@/app/ui/stat";
import { sum } from "@/server/lib/sum";
import { costText, hasRisen, type Offer, rateText } from "./offer";

type Quote = Outputs["offers"]["review"]["offers"][number];

/** What a deploy will cost, what it does to the caps, and why it may fail. */
export function DeployReview({ offers, quotes }: { offers: Offer[]; quotes: Quote[] }) {
  const { caps, search } = useFleetStatus() ?? {};
  const { isLimited } = useSession();
  const [oldest] = quotes.map(({ quotedAt }) => quotedAt).sort();
  const billing = (useInstances() ?? []).filter((instance) => !isGone(instance));
  const added = sum(quotes, (quote) => quote.dphTotal);
  const before = sum(billing, (instance) => instance.billedDph);
  const count = billing.length + quotes.length;
  const overCap =
    caps &&
    [
      before + added > caps.maxDph + 1e-9 && `the cap of ${formatDph(caps.maxDph, 2)}`,
      count > caps.maxInstances && `the cap of ${caps.maxInstances} instances`,
    ]
      .filter(Boolean)
      .join(" and ");

  return (
    <>
      <StatGroup className="shrink-0">
        <Stat label="Adds" value={formatMoney(added * 24)} unit="a day" hint={formatDph(added)} />
        <Stat
          label="Data download"
          value={formatMoney(sum(quotes, (quote) => quote.estimate.downloadCost))}
          unit="once"
          hint="Paid even if a benchmark fails"
        />
        {isLimited && (
          <Stat
            label="Your spend after"
            value={formatDph(before + added, 2)}
            hint="The fleet's caps count other workloads too"
          />
        )}
        {caps && !isLimited && (
          <Stat
            label="Fleet spend after"
            value={formatDph(before + added, 2)}
            unit={`of ${formatMoney(caps.maxDph)}`}
            hint={`Up from ${formatDph(before, 2)}, to ${count} of ${caps.maxInstances} instances`}
          >
            <Meter label="Spend against the cap" value={before + added} max={caps.maxDph} />
          </Stat>
        )}
      </StatGroup>
      {search?.state === "spent" && oldest && (
        <Notice tone="warn" title="Vast's search rows are spent, so nothing can be quoted anew.">
          These prices were seen <RelativeTime at={oldest} />. The real one is read back once it is rented.
        </Notice>
      )}
      {overCap && (
        <Notice tone="danger" title={`This goes over ${overCap}.`}>
          Offers that do not fit will be refused.
        </Notice>
      )}
      <ul aria-label="Offers to deploy" className="divide-y rounded-lg border">
        {offers.map((offer) => (
          <ReviewLine key={offer.id} offer={offer} quote={quotes.find(({ id }) => id === offer.id)} />
        ))}
      </ul>
    </>
  );
}

function ReviewLine({ offer, quote }: { offer: Offer; quote: Quote | undefined }) {
  const warnings = quote?.estimate.warnings ?? ["It is no longer on the market, and is left out."];
  return (
    <li className="flex flex-col gap-0.5 px-3 py-2">
      <div className="flex items-baseline gap-2">
        <span className="font-medium">{gpuLabel(offer)}</span>
        <span className="min-w-0 flex-1 truncate text-muted text-xs">{offer.location}</span>
        {quote && hasRisen(offer, quote) && (
          <span className="text-warn text-xs">was {formatDph(offer.dphTotal)}, now</span>
        )}
        {quote && <span className="font-medium">{formatDph(quote.dphTotal)}</span>}
      </div>
      {quote && (
        <p className="text-muted text-xs">
          {[
            quote.estimate.gate ? `Needs ${formatRate(quote.estimate.gate)}` : "No minimum rate",
            quote.estimate.rate === null
              ? "rate unknown"
              : `expect ${rateText(quote.estimate)} · ${costText(quote.estimate)}/unit`,
            quote.bid !== null && `bid ${formatDph(quote.bid)}`,
          ]
            .filter(Boolean)
            .join(" · ")}
        </p>
      )}
      {warnings.map((warning) => (
        <p key={warning} className="flex gap-1.5 text-warn text-xs">
          <TriangleAlert className="mt-0.5 size-3" /> {warning}
        </p>
      ))}
    </li>
  );
}
