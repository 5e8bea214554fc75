"use client";
import clsx from "clsx";
import type { KeyboardEvent } from "react";
import type { ChoiceProps } from "./segmented";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** The row of tabs only; the caller renders the chosen view below it. */
export function Tabs<Value extends string>({ label, value, options, onChange, className }: ChoiceProps<Value>) {
  function moveWithArrows(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step) return;
    const index = (options.findIndex((option) => option.value === value) + step + options.length) % options.length;
    const tab = event.currentTarget.children[index] as HTMLElement;
    tab.focus();
    tab.click();
  }

  return (
    <div
      role="tablist"
      aria-label={label}
      onKeyDown={moveWithArrows}
      className={clsx("flex shrink-0 gap-1 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]", className)}
    >
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          role="tab"
          aria-selected={option.value === value}
          tabIndex={option.value === value ? 0 : -1}
          onClick={() => onChange(option.value)}
          className="flex h-11 min-w-11 shrink-0 items-center justify-center gap-1.5 border-transparent border-b-2 px-2.5 font-medium text-muted -outline-offset-2 hover:text-fg aria-selected:border-fg aria-selected:text-fg md:h-9"
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
