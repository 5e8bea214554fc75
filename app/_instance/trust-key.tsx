import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { ConfirmDialog } from "@/app/ui/confirm-dialog";

export function TrustKey({ id }: { id: number }) {
  const [open, setOpen] = useState(false);
  const forget = useMutation(trpc.instances.forgetHostKey.mutationOptions());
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
