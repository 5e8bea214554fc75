import { useMutation } from "@tanstack/react-query";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { toast } from "sonner";
import { plural } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { trpc } from "@/app/_lib/trpc";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";
import { Notice } from "@/app/ui/notice";

export function DeleteDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const router = useRouter();
  const live = useInstances()?.filter(({ workload, state }) => workload === name && state !== "killed").length;
  const remove = useMutation(
    trpc.workloads.delete.mutationOptions({
      onSuccess() {
        toast.success(`Workload ${name} deleted`);
        router.replace("/workloads");
      },
    }),
  );
  return (
    <ConfirmDialog
      danger
      title={`Delete ${name}`}
      description="Its settings, scripts and secrets are lost for good."
      confirmLabel="Delete workload"
      disabled={live !== 0}
      onConfirm={() => remove.mutateAsync({ name })}
      onClose={onClose}
    >
      {!!live && (
        <Notice tone="warn" title={`It has ${plural(live, "live instance")}.`}>
          Kill {live === 1 ? "it" : "them"} first, under{" "}
          <Link href={`/?${new URLSearchParams({ workload: name })}`} className="link">
            Fleet
          </Link>
          .
        </Notice>
      )}
    </ConfirmDialog>
  );
}
