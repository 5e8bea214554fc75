import { Pin } from "lucide-react";
import { InstanceLink } from "@/app/_instance/instance-link";
import { RevisionMark } from "@/app/_instance/revision-mark";
import { useInstanceMenu } from "@/app/_instance/use-instance-menu";
import { Checkbox } from "@/app/ui/checkbox";
import { Menu } from "@/app/ui/menu";
import type { InstanceView } from "@/server/core/fleet/view";

export interface Selection {
  ids: ReadonlySet<number>;
  /** Those that can be selected. */
  allowed: ReadonlySet<number>;
  set: (ids: number[], selected: boolean) => void;
}

export type ListProps = { rows: readonly InstanceView[]; selection?: Selection };

export interface RowProps {
  instance: InstanceView;
  position: number;
  selected: boolean;
  /** Absent for those who may not give orders, and on a row that can take none. */
  onSelect?: Selection["set"];
}

export function RowCheckbox({ instance, selected, onSelect }: Omit<RowProps, "position">) {
  if (!onSelect) return null;
  return (
    <Checkbox
      hideLabel
      label={`Select #${instance.id}`}
      checked={selected}
      onChange={(checked) => onSelect([instance.id], checked)}
    />
  );
}

export function RowLink({ instance, className }: { instance: InstanceView; className?: string }) {
  return (
    <span className="flex items-center gap-1 font-medium">
      <InstanceLink id={instance.id} className={className} />
      {instance.pinned && <Pin role="img" aria-label="Pinned" className="size-3 text-muted" />}
      <RevisionMark instance={instance} />
    </span>
  );
}

export function RowMenu({ instance }: { instance: InstanceView }) {
  const menuFor = useInstanceMenu();
  return <Menu label={`Actions for #${instance.id}`} items={menuFor(instance)} />;
}
