import clsx from "clsx";
import { Ellipsis, Search } from "lucide-react";
import { usePathname } from "next/navigation";
import { useState } from "react";
import { Dialog } from "@/app/ui/dialog";
import { IconButton } from "@/app/ui/icon-button";
import { Logo } from "@/app/ui/logo";
import { Account } from "./account";
import { ConnectionMark } from "./connection";
import { DemoMark } from "./demo-mark";
import { NavLink } from "./nav-link";
import { isCurrent, usePages } from "./pages";

const IN_BAR = 4;
const TAB = "flex h-14 flex-col items-center justify-center gap-0.5 font-medium text-[11px] *:size-5";

export function TopBar({ onSearch }: { onSearch: () => void }) {
  return (
    <header className="flex h-12 items-center gap-2 border-b bg-surface pr-1 pl-4 md:hidden">
      <Logo />
      <DemoMark />
      <span className="grow" />
      <ConnectionMark />
      <IconButton label="Jump to…" icon={Search} onClick={onSearch} />
    </header>
  );
}

export function BottomNav() {
  const [moreOpen, setMoreOpen] = useState(false);
  const pathname = usePathname();
  const pages = usePages();
  const morePages = pages.slice(IN_BAR);
  return (
    <nav
      aria-label="Pages"
      className="fixed inset-x-0 bottom-0 z-30 grid h-(--bottom-nav) grid-cols-5 border-t bg-surface md:hidden"
    >
      {pages.slice(0, IN_BAR).map((page) => (
        <NavLink key={page.href} page={page} className={clsx(TAB, "text-muted aria-[current]:text-accent")} />
      ))}
      <button
        type="button"
        onClick={() => setMoreOpen(true)}
        className={clsx(TAB, morePages.some((page) => isCurrent(page, pathname)) ? "text-accent" : "text-muted")}
      >
        <Ellipsis />
        More
      </button>
      <Dialog title="More" open={moreOpen} onClose={() => setMoreOpen(false)}>
        <div className="-mx-2">
          {morePages.map((page) => (
            <NavLink
              key={page.href}
              page={page}
              onClick={() => setMoreOpen(false)}
              className="flex h-12 items-center gap-3 rounded-md px-2 font-medium text-[15px] aria-[current]:bg-subtle"
            />
          ))}
        </div>
        <Account />
      </Dialog>
    </nav>
  );
}
