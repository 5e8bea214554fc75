import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useEndsSoon } from "@/app/_instance/contract-left";
import { formatDateTime, formatDph, formatPercent } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import type { PriceIncrease } from "@/server/core/fleet/price-increases";

type Instance = Outputs["instances"]["get"];

const PRICE_NAMES: Record<string, string> = { gpu: "GPU", fee: "Vast's fee" };

function risesInWords({ factors }: PriceIncrease): string {
  return Object.entries(factors)
    .map(
      ([price, factor]) =>
        `${PRICE_NAMES[price] ?? price} ${factor ? `+${formatPercent(factor - 1)}` : "no longer free"}`,
    )
    .join(", ");
}

export function ContractNotices({ instance }: { instance: Instance }) {
  const { endsAt, state, priceIncrease } = instance;
  const endsSoon = useEndsSoon(endsAt);
  if (state === "killed") return null;
  return (
    <>
      {endsSoon && (
        <Notice
          tone="warn"
          title={
            <>
              Its contract ends <RelativeTime at={endsAt} />.
            </>
          }
        >
          Vast then stops it for good. A scaler in auto mode replaces it before.
        </Notice>
      )}
      {priceIncrease && <Proposal key={priceIncrease.proposalId} instance={instance} increase={priceIncrease} />}
    </>
  );
}

/** Keyed by the proposal, so that a dialog never outlives the terms that it showed. */
function Proposal({ instance, increase }: { instance: Instance; increase: PriceIncrease }) {
  const { canOperate } = useSession();
  const [answer, setAnswer] = useState<"accept" | "reject">();
  const accept = useMutation(trpc.instances.acceptPriceIncrease.mutationOptions());
  const reject = useMutation(trpc.instances.rejectPriceIncrease.mutationOptions());
  const { id, endsAt, dphTotal } = instance;
  const { proposalId, extendsTo } = increase;
  const presentEnd = endsAt ? formatDateTime(endsAt) : "its present end";
  const terms =
    `From ${presentEnd}${extendsTo ? ` to ${formatDateTime(extendsTo)}` : ""}, it would cost ` +
    `${formatDph(increase.dphTotal)} in place of ${formatDph(dphTotal)}.`;
  return (
    <>
      <Notice
        tone="warn"
        className="max-md:flex-col max-md:items-stretch"
        title={`The host proposes to extend the contract at a higher price: ${risesInWords(increase)}.`}
        actions={
          canOperate && (
            <>
              <Button size="sm" className="max-md:grow" onClick={() => setAnswer("accept")}>
                Accept
              </Button>
              <Button size="sm" className="max-md:grow" onClick={() => setAnswer("reject")}>
                Reject
              </Button>
            </>
          )
        }
      >
        {terms}
      </Notice>
      <ConfirmDialog
        open={answer !== undefined}
        onClose={() => setAnswer(undefined)}
        title={`${answer === "reject" ? "Reject" : "Accept"} the higher price for #${id}?`}
        description={answer === "reject" ? `The contract keeps its price, and ends on ${presentEnd}.` : terms}
        confirmLabel={answer === "reject" ? "Reject the price" : "Accept the price"}
        onConfirm={() => (answer === "reject" ? reject : accept).mutateAsync({ id, proposalId })}
      />
    </>
  );
}
