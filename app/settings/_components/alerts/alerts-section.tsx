"use client";
import { useMutation, useQuery } from "@tanstack/react-query";
import { BellOff, Plus } from "lucide-react";
import { useState } from "react";
import { useRefreshOn, useRefreshOnChange } from "@/app/_lib/events";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { EmptyState } from "@/app/ui/empty-state";
import { QueryState } from "@/app/ui/query-state";
import { Section } from "@/app/ui/section";
import type { ChannelView } from "@/server/features/alerts/channels";
import { ChannelDialog } from "./channel-dialog";
import { ChannelRow } from "./channel-row";

export function AlertsSection() {
  const { canOperate } = useSession();
  const list = useQuery(trpc.alerts.list.queryOptions());
  useRefreshOn(["alert_channel"], trpc.alerts.list.queryFilter());
  useRefreshOnChange("alerts", trpc.alerts.list.queryFilter());
  const [editing, setEditing] = useState<{ channel?: ChannelView }>();
  // The dialog follows other people's changes, and outlives a deletion so that its save can say so.
  const edited = list.data?.channels.find(({ id }) => id === editing?.channel?.id) ?? editing?.channel;
  const [deleting, setDeleting] = useState<ChannelView>();
  const remove = useMutation(trpc.alerts.delete.mutationOptions());

  return (
    <div id="alerts" className="min-w-0 scroll-mt-16">
      <Section
        title="Alerts"
        description="Where to report trouble and recovery."
        flush
        actions={
          canOperate && (
            <Button size="sm" icon={Plus} onClick={() => setEditing({})}>
              Add channel
            </Button>
          )
        }
      >
        <QueryState query={list}>
          {({ channels }) =>
            channels.length === 0 ? (
              <EmptyState icon={BellOff} title="Nobody is alerted">
                A stuck teardown or low credit shows only on this dashboard. Add Slack, Discord, ntfy or a webhook.
              </EmptyState>
            ) : (
              <ul aria-label="Alert channels" className="divide-y">
                {channels.map((channel) => (
                  <ChannelRow
                    key={channel.id}
                    channel={channel}
                    onEdit={() => setEditing({ channel })}
                    onDelete={() => setDeleting(channel)}
                  />
                ))}
              </ul>
            )
          }
        </QueryState>
      </Section>
      {editing && <ChannelDialog channel={edited} onClose={() => setEditing(undefined)} />}
      {deleting && (
        <ConfirmDialog
          title={`Delete ${deleting.name}?`}
          description="Its URL is forgotten, and alerts that are waiting for it are dropped."
          confirmLabel="Delete"
          danger
          onConfirm={() => remove.mutateAsync({ id: deleting.id })}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </div>
  );
}
