import { Command } from "cmdk";
import { Contrast, Keyboard, Plus, Search } from "lucide-react";
import { usePathname } from "next/navigation";
import { type ReactNode, useState } from "react";
import { gpuLabel, instancePath } from "@/app/_instance/instance";
import { DEFAULT_ORDER, searchInstances, sortInstances } from "@/app/_instance/select-instances";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { useInstanceMenu } from "@/app/_instance/use-instance-menu";
import { useInstances } from "@/app/_lib/live";
import { toggleTheme } from "@/app/_lib/theme";
import { useGoTo } from "@/app/_lib/unsaved";
import { Kbd } from "@/app/ui/kbd";
import type { MenuItem } from "@/app/ui/menu-popup";
import { usePages } from "./pages";

const MAX_INSTANCES = 8;

export default function CommandPalette({ onClose, onHelp }: { onClose: () => void; onHelp: () => void }) {
  const goTo = useGoTo();
  const pathname = usePathname();
  const [text, setText] = useState("");
  const all = useInstances() ?? [];
  const pages = usePages();
  const menuFor = useInstanceMenu();

  const open = all.find(({ id }) => instancePath(id) === pathname);
  const actions: MenuItem[] = [
    ...(open ? menuFor(open).map((item) => ({ ...item, label: `${item.label} · #${open.id}` })) : []),
    { label: "Deploy an instance", icon: Plus, onSelect: () => goTo("/offers") },
    { label: "Switch light and dark", icon: Contrast, onSelect: toggleTheme },
    { label: "Show keyboard shortcuts", icon: Keyboard, onSelect: onHelp },
  ];
  const matches = ({ label }: { label: string }) => label.toLowerCase().includes(text.trim().toLowerCase());
  const instances = text.trim() ? sortInstances(searchInstances(all, text), DEFAULT_ORDER).slice(0, MAX_INSTANCES) : [];

  const item = (value: string, run: () => void, content: ReactNode) => (
    <Command.Item
      key={value}
      value={value}
      onSelect={() => {
        onClose();
        run();
      }}
      className="flex h-11 cursor-pointer items-center gap-2.5 rounded-md px-2.5 text-fg text-sm data-[selected=true]:bg-subtle md:h-9"
    >
      {content}
    </Command.Item>
  );
  const groups = {
    Pages: pages.filter(matches).map(({ href, label, key, icon: Icon }) =>
      item(
        href,
        () => goTo(href),
        <>
          <Icon className="text-muted" />
          <span className="grow">{label}</span>
          <span aria-hidden className="flex gap-1 max-md:hidden">
            <Kbd>G</Kbd>
            <Kbd>{key.toUpperCase()}</Kbd>
          </span>
        </>,
      ),
    ),
    Actions: actions.filter(matches).map(({ label, onSelect, icon: Icon }) =>
      item(
        label,
        onSelect,
        <>
          {Icon && <Icon className="text-muted" />}
          {label}
        </>,
      ),
    ),
    Instances: instances.map((instance) =>
      item(
        instancePath(instance.id),
        () => goTo(instancePath(instance.id)),
        <>
          <span className="font-medium">#{instance.id}</span>
          <span className="grow truncate text-muted">
            {[gpuLabel(instance), instance.workload, instance.vastId].filter(Boolean).join(" · ")}
          </span>
          <InstanceBadge instance={instance} />
        </>,
      ),
    ),
  };

  return (
    <Command.Dialog
      open
      loop
      onOpenChange={onClose}
      label="Command palette"
      shouldFilter={false}
      vimBindings={false}
      overlayClassName="fixed inset-0 z-40 bg-scrim"
      contentClassName="fixed inset-x-3 top-3 z-40 mx-auto max-w-xl animate-appear rounded-xl border bg-surface shadow-pop md:top-[12vh]"
    >
      <div className="flex items-center gap-2.5 border-b px-4">
        <Search className="text-muted" />
        <Command.Input
          value={text}
          onValueChange={setText}
          maxLength={200}
          placeholder="Search pages, instances and actions"
          className="h-12 min-w-0 grow text-base outline-none placeholder:text-muted md:text-sm"
        />
      </div>
      <Command.List className="max-h-[min(36rem,70dvh)] overflow-y-auto p-1.5">
        <Command.Empty className="p-8 text-center text-muted">Nothing matches.</Command.Empty>
        {Object.entries(groups).map(
          ([heading, items]) =>
            items.length > 0 && (
              <Command.Group key={heading} heading={<div className="px-2.5 py-1.5 text-muted text-xs">{heading}</div>}>
                {items}
              </Command.Group>
            ),
        )}
      </Command.List>
    </Command.Dialog>
  );
}
