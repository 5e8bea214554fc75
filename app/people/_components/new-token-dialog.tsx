import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { trpc } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { CopyField } from "@/app/ui/copy-field";
import { Dialog } from "@/app/ui/dialog";
import { Field } from "@/app/ui/field";
import { Input } from "@/app/ui/input";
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
        footer={
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        }
      >
        <CopyField label="Token" text={create.data.token} />
      </Dialog>
    );
  }

  return (
    <Dialog
      title="New token"
      onClose={onClose}
      onSubmit={() => create.mutate({ name, role })}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" loading={create.isPending} disabled={!name.trim()}>
            Create token
          </Button>
        </>
      }
    >
      <Field label="Name" error={create.error?.message} hint="The person or script that will use it.">
        <Input value={name} maxLength={64} autoComplete="off" onChange={(event) => setName(event.target.value)} />
      </Field>
      <Field label="Role" hint={ROLE_LOOKS[role].meaning}>
        <Select value={role} onChange={(event) => setRole(event.target.value as Role)}>
          {ROLES.map((role) => (
            <option key={role} value={role}>
              {ROLE_LOOKS[role].label}
            </option>
          ))}
        </Select>
      </Field>
    </Dialog>
  );
}
