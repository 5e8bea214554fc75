import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { LIMIT_FIELDS, LIMIT_NAMES } from "@/app/_instance/limits";
import { formatCostPerUnit, formatPercent, plural } from "@/app/_lib/format";
import { numberText, readNumber } from "@/app/_lib/number-text";
import type { Workload } from "@/app/_lib/trpc";
import { trpc } from "@/app/_lib/trpc";
import { useWorkloads } from "@/app/_lib/units";
import { useEdits } from "@/app/_lib/use-edits";
import { useSettled } from "@/app/_lib/use-settled";
import { Button } from "@/app/ui/button";
import { Checkbox } from "@/app/ui/checkbox";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { QueryState } from "@/app/ui/query-state";
import { BID_MARGIN } from "@/server/core/market/bids";
import { missingBenchmark } from "@/server/core/workloads/benchmark-gate";
import { bid as bidSchema, rate as rateSchema } from "@/server/core/workloads/schema";
import { limitsSchema } from "@/server/store/shapes/limits";
import { DeployProgress } from "./deploy-progress";
import { DeployReview } from "./deploy-review";
import { hasRisen, type Offer } from "./offer";
import type { Outcome } from "./send-deploys";
import { useDeploys } from "./use-deploys";
import type { Search } from "./use-search";

type DeployDialogProps = {
  offers: Offer[];
  workload: Workload;
  search: Search;
  onGone: (offerId: number) => void;
  onClose: () => void;
};

function usualGate({ minRate, maxCostPerUnit }: Workload): string {
  if (minRate !== null) return `Left empty, it is the workload's ${minRate}.`;
  if (maxCostPerUnit !== null)
    return `Left empty, it is the rate at which a unit costs ${formatCostPerUnit(maxCostPerUnit)}.`;
  return "Left empty, there is none.";
}

const WORTH_ANOTHER_TRY: Outcome["status"][] = ["refused", "unanswered"];

export function DeployDialog({ offers, workload: opened, search, onGone, onClose }: DeployDialogProps) {
  const { diskGb, interruptible } = search;
  // The manager rents the workload as it is now, so that is what is shown.
  const latest = useWorkloads().data?.workloads.find(({ name }) => name === opened.name);
  const workload = latest ?? opened;
  const [rateText, setRateText] = useState("");
  const [bidText, setBidText] = useState(interruptible ? numberText(workload.bid) : "");
  const [settledRate, settledBid] = [useSettled(rateText), useSettled(bidText)];
  const minRate = readNumber(settledRate, rateSchema, `${workload.unit}/h`);
  const bid = readNumber(settledBid, bidSchema, "$/h");
  const limits = useEdits(workload.limits, limitsSchema.shape, LIMIT_FIELDS);
  const { outcomes, busy, send } = useDeploys(onGone);

  const terms = { workload: workload.name, diskGb, minRate: minRate.value };
  const review = useQuery(
    trpc.offers.review.queryOptions(
      { ...terms, offerIds: offers.map(({ id }) => id), interruptible, bid: bid.value },
      { placeholderData: keepPreviousData, gcTime: 0, enabled: outcomes.length === 0 },
    ),
  );
  const quotes = review.data?.offers ?? [];
  const reportGone = useEffectEvent((quoted: { id: number }[]) => {
    for (const offer of offers) if (!quoted.some(({ id }) => id === offer.id)) onGone(offer.id);
  });
  useEffect(() => review.data && reportGone(review.data.offers), [review.data]);

  // As text, so that accepting one rise does not accept the next.
  const rises = offers
    .flatMap((offer) => {
      const quote = quotes.find(({ id }) => id === offer.id);
      return quote && hasRisen(offer, quote) ? [quote.dphTotal] : [];
    })
    .join();
  const [acceptedRises, setAcceptedRises] = useState("");
  const accepted = rises === "" || rises === acceptedRises;
  // What is deployed is what is on screen, so the button waits for the figures to follow the fields.
  const current = rateText === settledRate && bidText === settledBid && !review.isPlaceholderData;
  const [acceptedImage, setAcceptedImage] = useState(opened.image);
  const ready =
    latest?.image === acceptedImage &&
    accepted &&
    current &&
    quotes.length > 0 &&
    !minRate.error &&
    !bid.error &&
    limits.valid;
  const doomed = missingBenchmark({ ...workload, minRate: minRate.value ?? workload.minRate });
  const title = `Deploy ${workload.name}`;

  if (outcomes.length > 0) {
    const refused = outcomes.filter(({ status }) => WORTH_ANOTHER_TRY.includes(status)).map(({ order }) => order);
    return (
      <Dialog
        size="lg"
        title={title}
        description="You can close this. What has been rented goes on starting."
        onClose={onClose}
        footer={
          refused.length > 0 && !busy && <Button onClick={() => send(refused)}>Try {refused.length} again</Button>
        }
        done
      >
        <DeployProgress offers={offers} outcomes={outcomes} onSend={send} />
      </Dialog>
    );
  }

  return (
    <Dialog
      size="lg"
      title={title}
      description={`${workload.image}, ${diskGb} GB of disk, ${interruptible ? "interruptible" : "on demand"}. Billing starts when Vast rents it.`}
      onClose={onClose}
      footer={
        <>
          {/* Focus on a field would raise a phone's keyboard over the figures. */}
          <Button autoFocus onClick={onClose}>
            Cancel
          </Button>
          <Button
            variant="primary"
            disabled={!ready}
            onClick={() =>
              send(
                quotes.map(({ id, bid, dphTotal }) => ({
                  ...terms,
                  offerId: id,
                  bid,
                  maxPrice: dphTotal,
                  limits: limits.changes,
                })),
              )
            }
          >
            Deploy {plural(review.data ? quotes.length : offers.length, "instance")}
          </Button>
        </>
      }
    >
      {!latest && <Notice tone="danger" title="This workload has been deleted, so it cannot be deployed." />}
      {workload.image !== opened.image && (
        <Notice tone="warn" title="Someone has changed this workload's image.">
          <Checkbox
            label={`Deploy ${workload.image}`}
            checked={acceptedImage === workload.image}
            onChange={(on) => setAcceptedImage(on ? workload.image : opened.image)}
            className="w-full"
          />
        </Notice>
      )}
      {workload.pausedAt && (
        <Notice tone="warn" title="This workload is paused.">
          {workload.pauseReason}
        </Notice>
      )}
      {doomed && <Notice tone="warn">{doomed}</Notice>}
      {rises && (
        <Notice tone="warn" title="A price has risen since the search.">
          <Checkbox
            label="Accept the higher price shown below"
            checked={accepted}
            onChange={(on) => setAcceptedRises(on ? rises : "")}
            className="w-full"
          />
        </Notice>
      )}
      {review.data?.overBudget && (
        <Notice tone="danger" title="This will be refused.">
          {review.data.overBudget}.
        </Notice>
      )}
      <QueryState query={review}>{() => <DeployReview offers={offers} quotes={quotes} />}</QueryState>
      <div className="grid gap-3 sm:grid-cols-2">
        <NumberField
          label="Minimum rate"
          unit={`${workload.unit}/h`}
          value={rateText}
          onChange={setRateText}
          error={minRate.error}
          hint={`An instance that benchmarks below it is killed. ${usualGate(workload)}`}
        />
        {interruptible && (
          <NumberField
            label="Bid"
            unit="$/h"
            value={bidText}
            onChange={setBidText}
            error={bid.error}
            hint={`For each rental, without its disk. Left empty, it is ${formatPercent(BID_MARGIN)} over each minimum. A higher bidder stops the rental.`}
          />
        )}
      </div>
      <fieldset className="grid grid-cols-3 gap-x-3 gap-y-1.5">
        <legend className="sr-only">Limits</legend>
        {LIMIT_NAMES.map((name) => (
          <NumberField
            key={name}
            {...LIMIT_FIELDS[name]}
            hint={undefined}
            placeholder="None"
            {...limits.bindNumber(name)}
          />
        ))}
        <p className="col-span-3 text-muted text-xs">
          For each rental. At a limit it is destroyed, with its disk. They can be extended on its page.
        </p>
      </fieldset>
    </Dialog>
  );
}
