import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";
import { plural } from "@/app/_lib/format";
import { queryClient, trpc } from "@/app/_lib/trpc";

/** The count is the server's: tasks end, and other people act, while a dialog is open. */
const reporting = (done: string, none: string) => ({
  onSuccess({ count }: { count: number }) {
    if (count > 0) toast.success(`${done} ${plural(count, "task")}`);
    else toast.info(none);
    void queryClient.invalidateQueries(trpc.tasks.pathFilter());
  },
});

export const useCancel = () =>
  useMutation(trpc.tasks.cancel.mutationOptions(reporting("Cancelled", "Nothing was left to cancel")));

export const useRetry = () =>
  useMutation(trpc.tasks.retry.mutationOptions(reporting("Queued", "Nothing was left to retry")));
