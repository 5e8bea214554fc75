"use client";
import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";

export type MenuItem = {
  label: string;
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  /** Among buttons, it is the first to give up its place. */
  minor?: boolean;
  onSelect: () => void;
};

type MenuPopupProps = { label: string; items: MenuItem[]; onClose: () => void };

export default function MenuPopup({ label, items, onClose }: MenuPopupProps) {
  return (
    <DropdownMenu.Root open onOpenChange={onClose} modal={false}>
      {/* Covers the real button: it anchors the popup, and a second click lands here and closes it. */}
      <DropdownMenu.Trigger aria-label={label} tabIndex={-1} className="absolute inset-0" />
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 min-w-48 animate-appear rounded-lg border bg-surface p-1 shadow-pop outline-none"
        >
          {items.map(({ label, icon: Icon, danger, disabled, onSelect }) => (
            <DropdownMenu.Item
              key={label}
              disabled={disabled}
              onSelect={onSelect}
              className={clsx(
                "flex h-11 cursor-pointer select-none items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-subtle data-disabled:opacity-50 md:h-8",
                danger && "text-danger",
              )}
            >
              {Icon && <Icon className={clsx(!danger && "text-muted")} />}
              {label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
