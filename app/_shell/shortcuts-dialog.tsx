import { Dialog } from "@/app/ui/dialog";
import { Kbd } from "@/app/ui/kbd";
import { usePages } from "./pages";

const SHORTCUTS = [
  { label: "Command palette (also ⌘ K)", keys: ["Ctrl K"] },
  { label: "Search this page", keys: ["/"] },
  { label: "Switch light and dark", keys: ["T"] },
  { label: "Close a dialog", keys: ["Esc"] },
  { label: "Show this list", keys: ["?"] },
];

export function ShortcutsDialog({ onClose }: { onClose: () => void }) {
  const ways = usePages().map(({ label, key }) => ({ label: `Go to ${label}`, keys: ["G", key.toUpperCase()] }));
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="grid grid-flow-col grid-rows-7 gap-x-8 gap-y-2.5">
        {[...SHORTCUTS, ...ways].map(({ label, keys }) => (
          <div key={label} className="flex justify-between gap-3">
            <dt>{label}</dt>
            <dd className="flex shrink-0 gap-1">
              {keys.map((key) => (
                <Kbd key={key}>{key}</Kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
