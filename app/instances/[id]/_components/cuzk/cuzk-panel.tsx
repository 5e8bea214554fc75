import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { isUp } from "@/app/_instance/instance";
import { socket } from "@/app/_lib/live";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { useWatch } from "@/app/_lib/use-watch";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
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

function TrustKey({ id }: { id: number }) {
  const [open, setOpen] = useState(false);
  const forget = useMutation(trpc.cuzk.forgetHostKey.mutationOptions());
  if (!useSession().canOperate) return null;
  return (
    <>
      <Button size="sm" onClick={() => setOpen(true)}>
        Trust new key
      </Button>
      <ConfirmDialog
        open={open}
        onClose={() => setOpen(false)}
        title="Trust the new SSH host key?"
        confirmLabel="Trust it"
        onConfirm={() => forget.mutateAsync({ id })}
      >
        A rebuilt container has a new key, but so has someone who intercepts the connection. The next key that this
        instance shows will be pinned.
      </ConfirmDialog>
    </>
  );
}
