import clsx from "clsx";
import { type ReactNode, useEffect } from "react";
import { toast } from "sonner";
import { useLeaveGuard } from "@/app/_lib/unsaved";
import { Button } from "./button";

type SaveBarProps = {
  saving: boolean;
  error?: string;
  label?: string;
  /** Nothing has been typed yet, so leaving loses nothing. */
  untouched?: boolean;
  onDiscard: () => void;
  /** Notices to be read before saving. */
  children?: ReactNode;
};

/** Render it inside a form while that has unsaved changes. It stays in view, and asks before they are left behind. */
export function SaveBar({ saving, error, label = "Save", untouched, onDiscard, children }: SaveBarProps) {
  // The toast from the last save would lie over the Save button.
  useEffect(() => void toast.dismiss(), []);
  useLeaveGuard(!untouched);

  return (
    <div className="sticky bottom-[calc(var(--bottom-nav)+0.5rem)] z-20 flex animate-appear flex-col gap-2 rounded-xl border border-line-strong bg-surface p-2 shadow-pop md:bottom-4">
      {children}
      <div className="flex items-center gap-2 pl-2">
        <p role="status" className={clsx("wrap-anywhere min-w-0 grow", error ? "text-danger" : "text-muted")}>
          {error ?? (untouched ? "Not saved yet" : "Unsaved changes")}
        </p>
        <Button onClick={onDiscard}>Discard</Button>
        <Button type="submit" variant="primary" loading={saving}>
          {label}
        </Button>
      </div>
    </div>
  );
}

/** After a refused submit, once the errors have been drawn. */
export function focusFirstError() {
  requestAnimationFrame(() => document.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
}
