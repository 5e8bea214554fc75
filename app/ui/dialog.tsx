"use client";
import { type ReactNode, Suspense } from "react";
import { lazy } from "@/app/_lib/lazy";

const DialogWindow = lazy(() => import("./dialog-window"));

export type DialogProps = {
  open?: boolean;
  onClose: () => void;
  title: string;
  description?: ReactNode;
  /** Buttons, kept in view while the body scrolls. */
  footer?: ReactNode;
  /** Makes body and footer one form, so that Enter or a `type="submit"` button calls this. */
  onSubmit?: () => void;
  size?: "md" | "lg";
  children?: ReactNode;
};

/** A centred window on a desk, a bottom sheet on a phone. Its code loads when it first opens. */
export function Dialog({ open = true, ...props }: DialogProps) {
  if (!open) return null;
  return (
    <Suspense>
      <DialogWindow {...props} />
    </Suspense>
  );
}
