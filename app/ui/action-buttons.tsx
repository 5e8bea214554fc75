import { useMediaQuery } from "@/app/_lib/use-media-query";
import { Button } from "./button";
import { Menu } from "./menu";
import type { MenuItem } from "./menu-popup";

/** A button for each item. The minor ones go into a menu where the screen is narrow. */
export function ActionButtons({ items, className }: { items: MenuItem[]; className?: string }) {
  const isNarrow = useMediaQuery("(width < 80rem)");
  const folded = items.filter(({ minor }) => minor && isNarrow);
  return (
    <>
      {items
        .filter((item) => !folded.includes(item))
        .map(({ label, icon, danger, onSelect }) => (
          <Button
            key={label}
            icon={icon}
            variant={danger ? "danger-outline" : "secondary"}
            onClick={onSelect}
            className={className}
          >
            {label}
          </Button>
        ))}
      <Menu label="More actions" variant="secondary" items={folded} />
    </>
  );
}
