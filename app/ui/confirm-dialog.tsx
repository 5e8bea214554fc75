"use client";
import { useState } from "react";
import { Dialog } from "./dialog";
import type { DialogProps } from "./dialog-window";

type ConfirmDialogProps = Omit<DialogProps, "footer" | "submit"> & {
  confirmLabel: string;
  /** For an action that is itself called Cancel. */
  cancelLabel?: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes once this resolves. If it rejects, the dialog stays open for another try. */
  onConfirm: () => unknown;
};

export function ConfirmDialog({
  confirmLabel,
  cancelLabel,
  danger,
  disabled,
  onConfirm,
  ...props
}: ConfirmDialogProps) {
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
    <Dialog {...props} submit={{ label: confirmLabel, cancelLabel, run: confirm, loading: busy, danger, disabled }} />
  );
}
