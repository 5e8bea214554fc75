import { useState } from "react";
import { toast } from "sonner";
import { gpuLabel } from "@/app/_instance/instance";
import { formatDph, plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { api } from "@/app/_lib/trpc";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { orderEffects } from "./order-effects";
import { closeOrderRequest, ORDERS, type OrderRequest, type PlainOrder } from "./orders";
import { sendOrders } from "./send-orders";
import { StateBadge } from "./state-badge";

const MAX_LISTED = 6;

export default function OrderDialog({
  order,
  ids,
  stillMeant = () => true,
  onDone,
}: OrderRequest & { order: PlainOrder }) {
  const { label, appliesTo } = ORDERS[order];
  const instances = useInstances() ?? [];
  const wanted = new Set(ids);
  const eligible = instances.filter((each) => wanted.has(each.id) && appliesTo(each) && stillMeant(each));
  const [sending, setSending] = useState<{ targets: typeof eligible; sent: number }>();
  const [trouble, setTrouble] = useState<{ title: string; lines: string[] }>();
  const [closed] = useState(() => new AbortController());
  const targets = sending?.targets ?? eligible;
  const subject = ids.length === 1 ? `instance #${ids[0]}` : plural(targets.length, "instance");

  async function send() {
    setTrouble(undefined);
    const sendOne = (id: number, sent: number) => {
      setSending({ targets, sent });
      return api.instances[order].mutate({ id });
    };
    const failures = await sendOrders(
      targets.map(({ id }) => id),
      sendOne,
      closed.signal,
    );
    setSending(undefined);
    if (failures.length === 0) {
      toast.success(`${label} ordered for ${subject}`);
      onDone?.();
      if (!closed.signal.aborted) closeOrderRequest();
      return;
    }
    const title = `${label}: ${failures.length} of ${plural(targets.length, "order")} not confirmed.`;
    const lines = failures.slice(0, MAX_LISTED).map(({ id, message }) => `#${id}: ${message}`);
    if (closed.signal.aborted) toast.error(title, { description: lines.join(" ") });
    else setTrouble({ title, lines });
  }

  function close() {
    closed.abort();
    closeOrderRequest();
    if (sending) toast.warning(`The order for #${targets[sending.sent]?.id} was sent, and may still go through.`);
  }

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
      }}
    >
      {trouble && (
        <div role="alert">
          <Notice tone="danger" title={trouble.title}>
            {trouble.lines.map((line) => (
              <p key={line}>{line}</p>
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
          Left out: {plural(ids.length - targets.length, "instance")} that this order does not fit, or no longer fits.
        </p>
      )}
    </Dialog>
  );
}
