import { useMutation } from "@tanstack/react-query";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { Notice } from "@/app/ui/notice";

export function PausedNotice({ workload: { name, pausedAt, pauseReason } }: { workload: Workload }) {
  const { canOperate } = useSession();
  const resume = useMutation(trpc.workloads.resume.mutationOptions());
  if (!pausedAt) return null;
  return (
    <Notice
      tone="warn"
      title="Automatic rentals are paused."
      actions={
        canOperate && (
          <Button
            size="sm"
            aria-label={`Resume ${name}`}
            loading={resume.isPending}
            onClick={() => resume.mutate({ name })}
          >
            Resume
          </Button>
        )
      }
    >
      {pauseReason}
    </Notice>
  );
}
