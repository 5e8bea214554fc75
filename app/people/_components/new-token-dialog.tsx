import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { inPageWords } from "@/app/_lib/page-words";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import { CopyField } from "@/app/ui/copy-field";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { TextField } from "@/app/ui/input";
import { Select } from "@/app/ui/select";
import { ROLES, type Role } from "@/server/store/shapes/roles";
import { meaningOf, ROLE_LOOKS } from "./roles";
import { type End, EndField, expiryOf, WorkloadsField } from "./token-limits";

export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const [end, setEnd] = useState<End>({ choice: "latest", time: "" });
  const [workloads, setWorkloads] = useState<string[] | null>(null);
  const ownEnd = useSession().session?.expiresAt ?? null;
  const create = useMutation(trpc.tokens.create.mutationOptions({ meta: { inlineError: true }, gcTime: 0 }));

  if (create.data) {
    return (
      <Dialog
        title={`Token for ${create.data.name}`}
        description="Copy it now. Only its hash is kept, so it cannot be shown again."
        onClose={onClose}
        done
      >
        <CopyField label="Token" text={create.data.token} />
      </Dialog>
    );
  }

  const expiresAt = expiryOf(end, ownEnd);
  const error = create.error ? inPageWords(create.error.message, { name: "Name", expiresAt: "Ends" }) : undefined;
  const isAboutEnd = create.error?.message.startsWith("expiresAt");
  const run = () => create.mutate({ name, role, expiresAt, workloads });
  const submit = {
    label: "Create token",
    run,
    loading: create.isPending,
    locked: create.isPending,
    disabled: !name.trim() || expiresAt === undefined || workloads?.length === 0,
  };
  return (
    // Closed now, it would leave a token that nobody has seen.
    <Dialog title="New token" onClose={() => create.isPending || onClose()} submit={submit}>
      <TextField
        label="Name"
        error={!isAboutEnd && error}
        hint="The person or script that will use it."
        value={name}
        maxLength={64}
        autoComplete="off"
        onChange={setName}
      />
      <Field label="Role" hint={meaningOf({ role, workloads })}>
        <Select value={role} options={ROLES.map((role) => [role, ROLE_LOOKS[role].label])} onChange={setRole} />
      </Field>
      <EndField value={end} ownEnd={ownEnd} error={isAboutEnd ? error : undefined} onChange={setEnd} />
      <WorkloadsField value={workloads} onChange={setWorkloads} />
    </Dialog>
  );
}
