import { Loader, X } from "lucide-react";
import { gpuLabel, troubleOf } from "@/app/_instance/instance";
import { InstanceLink } from "@/app/_instance/instance-link";
import { STATE_LOOKS, StateBadge } from "@/app/_instance/state-badge";
import { useInstances } from "@/app/_lib/live";
import { Badge } from "@/app/ui/badge";
import type { Offer } from "./offer";
import type { Outcome } from "./use-deploys";

/** Each offer's result, which then follows its instance on the live feed. */
export function DeployProgress({ offers, outcomes }: { offers: Offer[]; outcomes: Outcome[] }) {
  const instances = useInstances();
  return (
    <ul aria-label="Deploy results" aria-live="polite" className="divide-y rounded-lg border">
      {outcomes.map(({ order, instanceId, error }) => {
        const offer = offers.find(({ id }) => id === order.offerId);
        const instance = instances?.find(({ id }) => id === instanceId);
        const note = instance && (instance.killReason ?? troubleOf(instance) ?? STATE_LOOKS[instance.state].meaning);
        return (
          <li key={order.offerId} className="px-3 py-2">
            <div className="flex items-center gap-2">
              <span className="font-medium">{offer && gpuLabel(offer)}</span>
              <span className="min-w-0 flex-1 truncate text-muted text-xs">{offer?.location}</span>
              {instanceId && <InstanceLink id={instanceId} />}
              {error ? (
                <Badge tone="danger" icon={X}>
                  Failed
                </Badge>
              ) : instanceId ? (
                <StateBadge state={instance?.state ?? "requested"} />
              ) : (
                <Badge icon={Loader}>Sending</Badge>
              )}
            </div>
            <p className={`wrap-anywhere min-h-4 text-xs ${error ? "text-danger" : "text-muted"}`}>{error ?? note}</p>
          </li>
        );
      })}
    </ul>
  );
}
