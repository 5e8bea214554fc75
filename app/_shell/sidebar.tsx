import { Keyboard, Search } from "lucide-react";
import { IconButton } from "@/app/ui/icon-button";
import { Kbd } from "@/app/ui/kbd";
import { Logo } from "@/app/ui/logo";
import { Account } from "./account";
import { ConnectionMark } from "./connection";
import { DemoMark } from "./demo-mark";
import { NavLink } from "./nav-link";
import { usePages } from "./pages";

export function Sidebar({ onSearch, onHelp }: { onSearch: () => void; onHelp: () => void }) {
  const pages = usePages();
  return (
    <aside
      aria-label="Sidebar"
      className="fixed inset-y-0 flex w-52 flex-col gap-3 overflow-y-auto border-r p-3 max-md:hidden"
    >
      <div className="flex h-9 shrink-0 items-center justify-between pl-1.5">
        <Logo />
        <DemoMark />
      </div>
      <button
        type="button"
        onClick={onSearch}
        className="flex h-8 shrink-0 items-center gap-2.5 rounded-md border bg-surface pr-1.5 pl-2 text-muted hover:text-fg"
      >
        <Search />
        <span className="grow text-left">Jump to…</span>
        <Kbd>Ctrl K</Kbd>
      </button>
      <nav aria-label="Pages" className="flex grow flex-col gap-px">
        {pages.map((page) => (
          <NavLink
            key={page.href}
            page={page}
            className="flex h-8 items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-fg/4 hover:text-fg aria-[current]:bg-fg/7 aria-[current]:text-fg"
          />
        ))}
      </nav>
      <div className="flex items-center justify-between pl-2">
        <ConnectionMark />
        <IconButton label="Keyboard shortcuts" icon={Keyboard} onClick={onHelp} />
      </div>
      <Account />
    </aside>
  );
}
