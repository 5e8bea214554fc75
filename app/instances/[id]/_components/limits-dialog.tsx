import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";
import { isUsedUp, LIMIT_FIELDS, LIMIT_NAMES, timeUsed } from "@/app/_instance/limits";
import { formatDuration, formatMoney } from "@/app/_lib/format";
import { queryClient, trpc } from "@/app/_lib/trpc";
import { useEdits } from "@/app/_lib/use-edits";
import { useNow } from "@/app/_lib/use-now";
import { Dialog } from "@/app/ui/dialog";
import { Notice } from "@/app/ui/notice";
import { NumberField } from "@/app/ui/number-field";
import { limitsSchema } from "@/server/store/shapes/limits";
import { useCostSoFar } from "./cost-so-far";
import type { LiveInstance } from "./use-instance";

export function LimitsDialog({ instance, onClose }: { instance: LiveInstance; onClose: () => void }) {
  const { id, state } = instance;
  const form = useEdits(instance.limits, limitsSchema.shape, LIMIT_FIELDS);
  const save = useMutation(
    trpc.instances.setLimits.mutationOptions({
      meta: { inlineError: true },
      onSuccess() {
        void queryClient.invalidateQueries(trpc.instances.get.queryFilter({ id }));
        toast.success(`Limits of #${id} changed`);
        onClose();
      },
    }),
  );
  const used = { ...timeUsed(instance, useNow()), maxDollars: useCostSoFar(instance).totalAt(Date.now()) };
  const hints = {
    maxHours: `In all. It has had ${formatDuration(used.maxHours * 3600)}.`,
    maxDollars: `In all. It has cost ${formatMoney(used.maxDollars)}.`,
    idleMinutes: LIMIT_FIELDS.idleMinutes.hint,
  };
  const endsNow = isUsedUp(form.changes, used);

  return (
    <Dialog
      title={`Limits of instance #${id}`}
      description="At a limit it is destroyed, with its disk. An empty field lifts the limit."
      onClose={onClose}
      submit={{
        label: endsNow ? "Save and destroy it" : "Save limits",
        run: () => save.mutate({ id, limits: form.changes }),
        danger: endsNow,
        loading: save.isPending,
        disabled: !form.dirty || !form.valid,
      }}
    >
      {LIMIT_NAMES.map((name) => (
        <NumberField
          key={name}
          {...LIMIT_FIELDS[name]}
          hint={hints[name]}
          placeholder="None"
          {...form.bindNumber(name)}
        />
      ))}
      {endsNow && (
        <Notice tone="danger">It is past that already, so it would be destroyed at once, with no drain.</Notice>
      )}
      {state === "draining" && <Notice>It is draining, which a higher limit does not undo.</Notice>}
      {save.error && (
        <div role="alert">
          <Notice tone="danger">{save.error.message}</Notice>
        </div>
      )}
    </Dialog>
  );
}
