import { useState } from "react";
import { toast } from "sonner";
import { gpuLabel } from "@/app/_instance/instance";
import { formatDph, plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { api, errorCode } from "@/app/_lib/trpc";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { orderEffects } from "./order-effects";
import { closeOrderRequest, ORDERS, type OrderRequest } from "./orders";
import { StateBadge } from "./state-badge";

const MAX_LISTED = 6;

export default function OrderDialog({ order, ids, onDone }: OrderRequest) {
  const { label, appliesTo } = ORDERS[order];
  const instances = useInstances() ?? [];
  const wanted = new Set(ids);
  const eligible = instances.filter((instance) => wanted.has(instance.id) && appliesTo(instance));
  const [sending, setSending] = useState<{ targets: typeof eligible; sent: number }>();
  const [failures, setFailures] = useState<string[]>([]);
  const targets = sending?.targets ?? eligible;
  const subject = ids.length === 1 ? `instance #${ids[0]}` : plural(targets.length, "instance");

  async function send() {
    const failed: string[] = [];
    for (const [sent, { id }] of targets.entries()) {
      setSending({ targets, sent });
      try {
        await api.instances[order].mutate({ id });
      } catch (error) {
        failed.push(`#${id}: ${(error as Error).message}`);
        if (!errorCode(error)) break;
      }
    }
    setSending(undefined);
    setFailures(failed);
    if (failed.length > 0) return;
    toast.success(`${label} ordered for ${subject}`);
    onDone?.();
    closeOrderRequest();
  }

  // Closing mid-way would hide the failures of the orders still to be sent.
  const close = () => !sending && closeOrderRequest();
  return (
    <Dialog
      title={`${label} ${subject}?`}
      onClose={close}
      submit={{
        label: sending && targets.length > 1 ? `${sending.sent} of ${targets.length}` : `${label} ${subject}`,
        run: send,
        danger: order === "kill",
        loading: !!sending,
        disabled: targets.length === 0,
        locked: !!sending,
      }}
    >
      {failures.length > 0 && (
        <div role="alert">
          <Notice tone="danger" title={`${plural(failures.length, "order")} failed.`}>
            {failures.slice(0, MAX_LISTED).map((failure) => (
              <p key={failure}>{failure}</p>
            ))}
          </Notice>
        </div>
      )}
      {targets.length > 0 && (
        <>
          <ul aria-label="Instances" className="divide-y rounded-lg border *:px-3 *:py-2">
            {targets.slice(0, MAX_LISTED).map((instance) => (
              <li key={instance.id} className="flex items-center gap-2.5">
                <span className="font-medium">#{instance.id}</span>
                <span className="grow truncate text-muted">{gpuLabel(instance)}</span>
                <StateBadge state={instance.state} />
                {formatDph(instance.billedDph)}
              </li>
            ))}
            {targets.length > MAX_LISTED && <li className="text-muted">and {targets.length - MAX_LISTED} more</li>}
          </ul>
          <ul className="list-disc space-y-1 pl-4 normal-nums marker:text-muted">
            {orderEffects(order, targets).map((effect) => (
              <li key={effect}>{effect}</li>
            ))}
          </ul>
        </>
      )}
      {targets.length < ids.length && (
        <p className="text-muted">
          Left out: {plural(ids.length - targets.length, "instance")} whose state does not allow a {order}.
        </p>
      )}
    </Dialog>
  );
}
