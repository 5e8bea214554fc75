"use client";
import type { CSSProperties } from "react";
import { Toaster } from "sonner";

const COLORS = {
  "--normal-bg": "var(--color-surface)",
  "--normal-text": "var(--color-fg)",
  "--normal-border": "var(--color-line-strong)",
  fontFamily: "inherit",
} as CSSProperties;

export function Toasts() {
  return (
    <Toaster
      style={COLORS}
      mobileOffset={{ bottom: "calc(var(--bottom-nav) + 0.75rem)" }}
      toastOptions={{
        classNames: {
          description: "text-muted!",
          error: "[&_[data-icon]]:text-danger",
          success: "[&_[data-icon]]:text-ok",
          warning: "[&_[data-icon]]:text-warn",
        },
      }}
    />
  );
}
