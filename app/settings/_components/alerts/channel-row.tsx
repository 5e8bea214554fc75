import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { Pencil, Send, Trash2 } from "lucide-react";
import { plural } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { Badge } from "@/app/ui/badge";
import { Button } from "@/app/ui/button";
import { IconButton } from "@/app/ui/icon-button";
import { RelativeTime } from "@/app/ui/relative-time";
import { Switch } from "@/app/ui/switch";
import type { ChannelView } from "@/server/features/alerts/channels";
import { KILL_LABELS, KIND_TEXTS } from "./channel-kinds";

type ChannelRowProps = { channel: ChannelView; onEdit: () => void; onDelete: () => void };

export function ChannelRow({ channel, onEdit, onDelete }: ChannelRowProps) {
  const { id, name, kind, enabled, muted, kills, failures, lastError, lastSentAt } = channel;
  const { canOperate } = useSession();
  const refresh = () => queryClient.invalidateQueries(trpc.alerts.list.queryFilter());
  const update = useMutation(trpc.alerts.update.mutationOptions({ onSuccess: refresh }));
  const test = useMutation(trpc.alerts.test.mutationOptions({ onSuccess: refresh }));

  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
      <div className="wrap-anywhere min-w-0 grow basis-56">
        <p className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium">{name}</span>
          <Badge>{KIND_TEXTS[kind].label}</Badge>
          {!enabled && <Badge tone="warn">Off</Badge>}
          {lastError && <Badge tone="danger">Failing</Badge>}
        </p>
        <p className="mt-0.5 text-muted text-xs">
          {muted.length > 0 ? `${plural(muted.length, "condition")} muted` : "Every condition"} · {KILL_LABELS[kills]} ·{" "}
          {lastSentAt ? <RelativeTime lead="Last sent" at={lastSentAt} /> : "Nothing sent yet"}
        </p>
        {lastError && (
          <p className="mt-0.5 text-danger text-xs">
            {lastError}. Tried {plural(failures, "time")}; its alerts are kept and sent again.
          </p>
        )}
        <p role="status" className={clsx("text-xs", test.data?.error ? "text-danger" : "text-ok")}>
          {test.data?.error && `The test failed. ${test.data.error}.`}
          {/* A failure on record is then the later news. */}
          {test.data?.delivered && !lastError && "The test alert was delivered."}
        </p>
      </div>
      {canOperate && (
        <div className="flex items-center gap-1 max-md:grow">
          <Switch
            label={<span className="sr-only">Send alerts to {name}</span>}
            checked={update.isPending ? Boolean(update.variables.enabled) : enabled}
            onChange={(on) => update.mutate({ id, enabled: on })}
            className="max-md:mr-auto"
          />
          <Button size="sm" icon={Send} loading={test.isPending} onClick={() => test.mutate({ id })}>
            Send test
          </Button>
          <IconButton
            label={`Edit ${name}`}
            icon={Pencil}
            onClick={() => {
              test.reset();
              onEdit();
            }}
          />
          <IconButton label={`Delete ${name}`} icon={Trash2} onClick={onDelete} />
        </div>
      )}
    </li>
  );
}
