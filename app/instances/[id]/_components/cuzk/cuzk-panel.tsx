import { useEffect, useState } from "react";
import { isUp } from "@/app/_instance/instance";
import { TrustKey } from "@/app/_instance/trust-key";
import { socket } from "@/app/_lib/live";
import { useWatch } from "@/app/_lib/use-watch";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import type { InstanceView } from "@/server/core/fleet/view";
import type { CuzkReport } from "@/server/features/workers/cuzk/report";
import { DaemonDetails } from "./daemon-details";
import { DaemonStats } from "./daemon-stats";
import { Jobs } from "./jobs";

function useCuzkReport(id: number) {
  const [report, setReport] = useState<CuzkReport>();
  useWatch("cuzk", id);
  useEffect(() => {
    const receive = (next: CuzkReport) => next.id === id && setReport(next);
    socket.on("cuzk:status", receive);
    return () => void socket.off("cuzk:status", receive);
  }, [id]);
  return report?.id === id ? report : undefined;
}

/** Appears once a daemon has been heard of, so other workloads never show it. */
export function CuzkPanel({ instance }: { instance: InstanceView }) {
  const { status, at, via, error, hostKeyChanged } = useCuzkReport(instance.id) ?? {};
  const problem = isUp(instance) && error;
  if (!status && !problem) return null;
  const age = at && (
    <span className="text-muted text-xs">
      {isUp(instance) ? "Read" : "Last read"} <RelativeTime at={at} />
      {via === "ssh" && " over SSH"}
    </span>
  );
  return (
    <Section title="CuZK daemon" actions={age} flush>
      {problem && (
        <Notice
          tone="warn"
          className="m-3"
          title="Its status cannot be read."
          actions={hostKeyChanged && <TrustKey id={instance.id} />}
        >
          {problem}
        </Notice>
      )}
      {status && (
        <>
          <DaemonStats status={status} />
          <Jobs jobs={status.pipelines} />
          <DaemonDetails status={status} />
        </>
      )}
    </Section>
  );
}
