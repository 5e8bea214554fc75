"use client";
import { useMutation } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import { useState } from "react";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { SkeletonRows } from "@/app/ui/skeleton";

/** Shown only to operators, since a diagnosis spends tokens. */
export function DiagnoseButton({ instanceId, className }: { instanceId: number; className?: string }) {
  const { canOperateAll } = useSession();
  const [open, setOpen] = useState(false);
  const diagnosis = useMutation(trpc.agent.diagnose.mutationOptions({ meta: { inlineError: true } }));
  if (!canOperateAll) return null;

  function start() {
    setOpen(true);
    if (!diagnosis.isPending) diagnosis.mutate({ id: instanceId });
  }
  return (
    <>
      <Button icon={Stethoscope} className={className} onClick={start}>
        Diagnose
      </Button>
      <Dialog
        open={open}
        onClose={() => setOpen(false)}
        title={`Diagnosis of #${instanceId}`}
        description="A model reads the timeline and the logs. It can be wrong, and the logs come from the host."
      >
        <div aria-live="polite">
          {diagnosis.isPending && <SkeletonRows />}
          {diagnosis.error && <Notice tone="warn">{diagnosis.error.message}</Notice>}
          {diagnosis.data && <p className="wrap-anywhere whitespace-pre-wrap">{diagnosis.data.report}</p>}
        </div>
      </Dialog>
    </>
  );
}
