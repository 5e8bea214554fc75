import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { inPageWords } from "@/app/_lib/page-words";
import { trpc } from "@/app/_lib/trpc";
import { CopyField } from "@/app/ui/copy-field";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { TextField } from "@/app/ui/input";
import { Select } from "@/app/ui/select";
import { ROLES, type Role } from "@/server/store/shapes/roles";
import { ROLE_LOOKS } from "./roles";

export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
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

  const run = () => create.mutate({ name, role });
  const submit = {
    label: "Create token",
    run,
    loading: create.isPending,
    locked: create.isPending,
    disabled: !name.trim(),
  };
  return (
    // Closed now, it would leave a token that nobody has seen.
    <Dialog title="New token" onClose={() => create.isPending || onClose()} submit={submit}>
      <TextField
        label="Name"
        error={create.error && inPageWords(create.error.message, { name: "Name" })}
        hint="The person or script that will use it."
        value={name}
        maxLength={64}
        autoComplete="off"
        onChange={setName}
      />
      <Field label="Role" hint={ROLE_LOOKS[role].meaning}>
        <Select value={role} options={ROLES.map((role) => [role, ROLE_LOOKS[role].label])} onChange={setRole} />
      </Field>
    </Dialog>
  );
}
