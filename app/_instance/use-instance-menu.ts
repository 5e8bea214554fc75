import { useMutation } from "@tanstack/react-query";
import { Pin, PinOff, SquareTerminal } from "lucide-react";
import { toast } from "sonner";
import { sshCommand } from "@/app/_instance/instance";
import { copyText } from "@/app/_lib/copy";
import { useSession } from "@/app/_lib/session";
import { trpc } from "@/app/_lib/trpc";
import type { MenuItem } from "@/app/ui/menu-popup";
import type { InstanceView } from "@/server/core/fleet/view";
import { ORDER_NAMES, ORDERS, orderItem } from "./orders";

/** What this person can do with an instance in its present state. */
export function useInstanceMenu(): (instance: InstanceView) => MenuItem[] {
  const { canOperate, isLimited } = useSession();
  const { mutate: pin } = useMutation(
    trpc.instances.pin.mutationOptions({
      onSuccess: (_, { id, pinned }) =>
        toast.success(pinned ? `Pinned #${id}: the autopilot will leave it alone` : `Unpinned #${id}`),
    }),
  );

  return (instance) => {
    const { id, pinned, state } = instance;
    const ssh = sshCommand(instance);
    const items: MenuItem[] = [];
    if (ssh) items.push({ label: "Copy SSH", icon: SquareTerminal, onSelect: () => copyText(ssh, "SSH command") });
    if (!canOperate || state === "killed") return items;
    items.push({
      label: pinned ? "Unpin" : "Pin",
      icon: pinned ? PinOff : Pin,
      onSelect: () => pin({ id, pinned: !pinned }),
    });
    const orders = ORDER_NAMES.filter(
      (order) => ORDERS[order].appliesTo(instance) && !(isLimited && order === "release"),
    );
    return [...items, ...orders.map((order) => orderItem({ order, ids: [id] }))];
  };
}
