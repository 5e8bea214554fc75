"use client";
import { useState } from "react";
import { Button } from "./button";
import { Dialog } from "./dialog";
import type { DialogProps } from "./dialog-window";

type ConfirmDialogProps = Omit<DialogProps, "footer" | "onSubmit"> & {
  confirmLabel: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes once this resolves. If it rejects, the dialog stays open for another try. */
  onConfirm: () => unknown;
};

export function ConfirmDialog({ confirmLabel, danger, disabled, onConfirm, ...props }: ConfirmDialogProps) {
  const [busy, setBusy] = useState(false);

  async function confirm() {
    setBusy(true);
    try {
      await onConfirm();
      props.onClose();
    } catch {
      // The query client has already shown the failed mutation as a toast.
    } finally {
      setBusy(false);
    }
  }

  return (
    <Dialog
      {...props}
      onSubmit={confirm}
      footer={
        <>
          <Button onClick={props.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} loading={busy} disabled={disabled}>
            {confirmLabel}
          </Button>
        </>
      }
    />
  );
}
