import { useMutation } from "@tanstack/react-query";
import { CloudDownload } from "lucide-react";
import { toast } from "sonner";
import { isGone } from "@/app/_instance/instance";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { LogViewer } from "@/app/_logs/log-viewer";
import { Button } from "@/app/ui/button";
import { Section } from "@/app/ui/section";
import type { InstanceView } from "@/server/core/fleet/view";

export function InstanceLogs({ instance }: { instance: InstanceView }) {
  const { id, vastId, runnerId } = instance;
  const { canOperate } = useSession();
  const fetchLog = useMutation(
    trpc.logs.fetchContainerLog.mutationOptions({
      onSuccess: ({ lines }) =>
        toast.success(lines.length > 0 ? "Saved under the source “container”" : "The container's log is empty"),
    }),
  );
  const fetchButton = canOperate && vastId !== null && !isGone(instance) && (
    <Button
      size="sm"
      variant="ghost"
      icon={CloudDownload}
      loading={fetchLog.isPending}
      className="-mr-2"
      onClick={() => fetchLog.mutate({ id })}
    >
      Fetch container log
    </Button>
  );
  return (
    <Section title="Logs" actions={fetchButton} flush>
      <LogViewer
        key={id}
        id={id}
        className="h-96"
        emptyHint={
          runnerId === null
            ? "No worker has registered. Vast's log of the container may say why."
            : "The worker has sent no output."
        }
      />
    </Section>
  );
}
