"use client";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { useSession } from "@/app/_lib/session";
import { LogViewer } from "@/app/_logs/log-viewer";
import { Card } from "@/app/ui/card";
import { PageHeader } from "@/app/ui/page-header";
import { Tabs } from "@/app/ui/tabs";
import { MANAGER_LOG } from "@/server/features/workers/logs/protocol";
import { EventLog } from "./_components/event-log";

const VIEWS = [
  { value: "events", label: "Events" },
  { value: "log", label: "Manager's log" },
] as const;
const viewParam = parseAsStringLiteral(VIEWS.map(({ value }) => value)).withDefault("events");

export default function ActivityPage() {
  const [view, setView] = useQueryState("view", viewParam);
  const { isLimited, seesAll } = useSession();
  return (
    <>
      <PageHeader title="Activity" />
      {!isLimited && <Tabs label="Activity views" options={VIEWS} value={view} onChange={setView} className="-mt-2" />}
      {view === "events" || isLimited ? (
        <EventLog />
      ) : (
        seesAll && (
          <Card className="overflow-clip">
            <LogViewer
              id={MANAGER_LOG}
              emptyHint="Every replica's log appears here, except its debug lines."
              className="h-[max(16rem,100dvh-22rem)] md:h-[calc(100dvh-13.5rem)]"
            />
          </Card>
        )
      )}
    </>
  );
}
