"use client";
import { Ellipsis } from "lucide-react";
import { Suspense, useRef, useState } from "react";
import { lazy } from "@/app/_lib/lazy";
import type { ButtonLook } from "./button";
import { IconButton } from "./icon-button";
import type { MenuItem } from "./menu-popup";

const MenuPopup = lazy(() => import("./menu-popup"));

type MenuProps = ButtonLook & { label: string; items: (MenuItem | false | null | undefined)[] };

/** A "…" button with a list of actions. Falsy items are left out. The popup's code loads when it first opens. */
export function Menu({ label, items, icon = Ellipsis, ...look }: MenuProps) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const shown = items.filter((item) => !!item);
  if (shown.length === 0) return null;
  return (
    <span className="relative inline-flex align-middle">
      <IconButton
        ref={button}
        label={label}
        icon={icon}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(true)}
        {...look}
      />
      {open && (
        <Suspense>
          <MenuPopup
            label={label}
            items={shown}
            onClose={() => {
              setOpen(false);
              requestAnimationFrame(() => {
                if (document.activeElement === document.body) button.current?.focus({ preventScroll: true });
              });
            }}
          />
        </Suspense>
      )}
    </span>
  );
}
