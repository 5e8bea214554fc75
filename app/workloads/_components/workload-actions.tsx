import { Copy, PencilLine, Trash2 } from "lucide-react";
import { useState } from "react";
import { ActionButtons } from "@/app/ui/action-buttons";
import { DeleteDialog } from "./delete-dialog";
import { NameDialog } from "./name-dialog";

export function WorkloadActions({ name }: { name: string }) {
  const [dialog, setDialog] = useState<"rename" | "copy" | "delete">();
  const close = () => setDialog(undefined);
  return (
    <>
      <ActionButtons
        items={[
          { label: "Rename", icon: PencilLine, minor: true, onSelect: () => setDialog("rename") },
          { label: "Copy", icon: Copy, minor: true, onSelect: () => setDialog("copy") },
          { label: "Delete", icon: Trash2, danger: true, onSelect: () => setDialog("delete") },
        ]}
      />
      {dialog === "delete" && <DeleteDialog name={name} onClose={close} />}
      {dialog && dialog !== "delete" && <NameDialog verb={dialog} name={name} onClose={close} />}
    </>
  );
}
