import { CircleHelp, CircleMinus, Loader, TrendingUp, X } from "lucide-react";
import { gpuLabel, troubleOf } from "@/app/_instance/instance";
import { InstanceLink } from "@/app/_instance/instance-link";
import { STATE_LOOKS, StateBadge, stateLook } from "@/app/_instance/state-badge";
import { formatDph } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import type { Offer } from "./offer";
import type { DeployOrder, Outcome } from "./send-deploys";

const LOOKS = {
  sending: { children: "Sending", icon: Loader },
  dearer: { children: "Price rose", icon: TrendingUp, tone: "warn" },
  gone: { children: "Gone", icon: CircleMinus },
  refused: { children: "Failed", icon: X, tone: "danger" },
  unanswered: { children: "No answer", icon: CircleHelp, tone: "warn" },
} as const;

type DeployProgressProps = { offers: Offer[]; outcomes: Outcome[]; onSend: (orders: DeployOrder[]) => void };

/** Each offer's result, which then follows its instance on the live feed. */
export function DeployProgress({ offers, outcomes, onSend }: DeployProgressProps) {
  const instances = useInstances();
  return (
    <ul aria-label="Deploy results" aria-live="polite" className="divide-y rounded-lg border">
      {outcomes.map((outcome) => {
        const { order, status } = outcome;
        const offer = offers.find(({ id }) => id === order.offerId);
        const instance = status === "saved" ? instances?.find(({ id }) => id === outcome.instanceId) : undefined;
        const state = instance?.state ?? "requested";
        const note = instance && (instance.killReason ?? troubleOf(instance) ?? STATE_LOOKS[state].meaning);
        return (
          <li key={order.offerId} className="px-3 py-2">
            <div className="flex items-center gap-2">
              <span className="font-medium">{offer && gpuLabel(offer)}</span>
              <span className="min-w-0 flex-1 truncate text-muted text-xs">{offer?.location}</span>
              {status === "saved" ? (
                <>
                  <InstanceLink id={outcome.instanceId} />
                  <StateBadge state={state} look={stateLook(state, instance?.killCode)} />
                </>
              ) : (
                <Badge {...LOOKS[status]} />
              )}
            </div>
            <p className={`wrap-anywhere min-h-4 text-xs ${status === "refused" ? "text-danger" : "text-muted"}`}>
              {"message" in outcome ? outcome.message : note}
            </p>
            {status === "dearer" && (
              <Button size="sm" className="mt-2" onClick={() => onSend([{ ...order, maxPrice: outcome.price }])}>
                Deploy at {formatDph(outcome.price)}
              </Button>
            )}
          </li>
        );
      })}
    </ul>
  );
}
