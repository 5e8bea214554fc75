import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./icon-button";

type SelectionBarProps = { label: string; summary: string; onClear: () => void; children: ReactNode };

/** Floats over a list, so that selecting a row moves nothing. */
export function SelectionBar({ label, summary, onClear, children }: SelectionBarProps) {
  return (
    <fieldset
      aria-label={label}
      className="fixed inset-x-2 bottom-[calc(var(--bottom-nav)+0.5rem)] z-20 mx-auto flex min-w-0 animate-appear items-center gap-1 rounded-xl border border-line-strong bg-surface p-1.5 shadow-pop md:bottom-6 md:left-52 md:w-fit md:gap-1.5"
    >
      <IconButton label="Clear the selection" icon={X} onClick={onClear} />
      <span className="grow truncate font-medium md:pr-3">{summary}</span>
      {children}
    </fieldset>
  );
}
