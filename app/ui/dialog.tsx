"use client";
import { Suspense } from "react";
import { lazy } from "@/app/_lib/lazy";
import type { DialogProps } from "./dialog-window";

const DialogWindow = lazy(() => import("./dialog-window"));

/** A centred window on a desk, a bottom sheet on a phone. Its code loads when it first opens. */
export function Dialog({ open = true, ...props }: DialogProps) {
  if (!open) return null;
  return (
    <Suspense>
      <DialogWindow {...props} />
    </Suspense>
  );
}
