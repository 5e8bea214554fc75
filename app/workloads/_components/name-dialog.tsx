import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { inPageWords } from "@/app/_lib/page-words";
import { workloadPath } from "@/app/_lib/paths";
import { api, queryClient, trpc } from "@/app/_lib/trpc";
import { useGoTo } from "@/app/_lib/unsaved";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";

const VERBS = {
  rename: {
    label: "Rename",
    done: "renamed",
    effect:
      "Its instances, history, costs and autopilot follow. Programs that name it, such as one that reports demand, need the new name.",
  },
  copy: {
    label: "Copy",
    done: "copied",
    effect: "The copy has the saved settings, scripts and secrets, but no instances, history or autopilot.",
  },
};

type NameDialogProps = { verb: keyof typeof VERBS; name: string; onClose: () => void };

export function NameDialog({ verb, name, onClose }: NameDialogProps) {
  const { label, done, effect } = VERBS[verb];
  const goTo = useGoTo();
  const [to, setTo] = useState(verb === "copy" ? `${name} copy` : name);
  const send = useMutation({
    meta: { inlineError: true },
    mutationFn: () => api.workloads[verb].mutate({ name, to }),
  });

  async function finish(reply: { name: string }) {
    toast.success(`Workload ${name} ${done} to ${reply.name}`);
    // The page follows a rename by its event, as it does anyone else's.
    if (verb === "copy") await queryClient.invalidateQueries(trpc.workloads.list.queryFilter());
    onClose();
    if (verb === "copy") goTo(workloadPath(reply.name));
  }

  return (
    <Dialog
      title={`${label} ${name}`}
      description={effect}
      onClose={onClose}
      submit={{
        label,
        run: () => send.mutate(undefined, { onSuccess: finish }),
        loading: send.isPending || send.isSuccess,
        disabled: !to.trim() || to.trim() === name,
      }}
    >
      <Field label="New name" error={send.error && inPageWords(send.error.message, { to: "The name" })}>
        <Input autoComplete="off" autoCapitalize="off" value={to} onChange={setTo} />
      </Field>
    </Dialog>
  );
}
