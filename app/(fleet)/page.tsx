"use client";
import { Plus } from "lucide-react";
import { useState } from "react";
import { useFleetStatus, useInstances } from "@/app/_lib/live";
import { useSession } from "@/app/_lib/session";
import { useMediaQuery } from "@/app/_lib/use-media-query";
import { ActivityFeed } from "@/app/(fleet)/_components/activity-feed";
import { AttentionStrip } from "@/app/(fleet)/_components/attention-strip";
import { Checklist } from "@/app/(fleet)/_components/checklist";
import { FleetChart } from "@/app/(fleet)/_components/fleet-chart";
import { FleetStats } from "@/app/(fleet)/_components/fleet-stats";
import { InstanceList } from "@/app/(fleet)/_components/instance-list";
import { usePointerHold } from "@/app/(fleet)/_components/use-pointer-hold";
import { ButtonLink } from "@/app/ui/button";
import { PageHeader } from "@/app/ui/page-header";
import { RelativeTime } from "@/app/ui/relative-time";
import { Skeleton } from "@/app/ui/skeleton";
import { Tabs } from "@/app/ui/tabs";
import type { FleetStatus } from "@/server/core/fleet/status";
import type { InstanceView } from "@/server/core/fleet/view";

const PANES = [
  { value: "instances", label: "Instances" },
  { value: "chart", label: "Rate and spend" },
  { value: "activity", label: "Activity" },
] as const;

export default function FleetPage() {
  const instances = useInstances();
  const status = useFleetStatus();
  const { canOperate } = useSession();
  return (
    <>
      <div className="max-md:sr-only">
        <PageHeader
          title="Fleet"
          badges={
            status?.inventory.sweptAt && (
              <RelativeTime lead="Checked with Vast" at={status.inventory.sweptAt} className="text-muted text-xs" />
            )
          }
          actions={
            canOperate && (
              <ButtonLink href="/offers" prefetch={false} variant="primary" icon={Plus} className="max-md:hidden">
                Deploy
              </ButtonLink>
            )
          }
        />
      </div>
      {instances && status ? (
        <Fleet instances={instances} status={status} />
      ) : (
        <div role="status" aria-label="Loading" className="flex flex-col gap-4">
          <Skeleton className="h-10" />
          <Skeleton className="h-22" />
          <Skeleton className="h-56" />
          <Skeleton className="h-96" />
        </div>
      )}
    </>
  );
}

function Fleet({ instances, status }: { instances: InstanceView[]; status: FleetStatus }) {
  const held = usePointerHold();
  const isNarrow = useMediaQuery("(width < 64rem)");
  const [pane, setPane] = useState<(typeof PANES)[number]["value"]>("instances");
  const { isLimited, seesAll } = useSession();
  // Samples of spend are kept only for the whole fleet.
  const chart = seesAll ? <FleetChart instances={instances} /> : !isLimited && <Skeleton />;
  const list = <InstanceList instances={instances} held={held} />;
  return (
    <>
      {seesAll && <Checklist status={status} />}
      <AttentionStrip instances={instances} status={status} held={held} />
      <FleetStats instances={instances} status={status} />
      {isNarrow ? (
        <>
          <Tabs
            label="Fleet views"
            options={PANES.filter(({ value }) => chart || value !== "chart")}
            value={pane}
            onChange={setPane}
            className="-mt-2"
          />
          {pane === "instances" && list}
          {pane === "chart" && chart}
          {pane === "activity" && <ActivityFeed />}
        </>
      ) : (
        <>
          <div className={chart ? "grid grid-cols-[minmax(0,3fr)_minmax(0,2fr)] gap-4" : undefined}>
            {chart}
            <ActivityFeed />
          </div>
          {list}
        </>
      )}
    </>
  );
}
