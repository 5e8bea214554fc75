import { Hourglass, Pause, Play, Power, RotateCw, Terminal, Trash2, Unlink } from "lucide-react";
import { create } from "zustand";
import type { MenuItem } from "@/app/ui/menu-popup";
import { canReboot } from "@/server/core/fleet/rebootable";
import type { InstanceView } from "@/server/core/fleet/view";
import { canMove, REPORTING_STATES } from "@/server/store/shapes/states";

export const ORDERS = {
  exec: {
    label: "Run command",
    icon: Terminal,
    minor: true,
    appliesTo: ({ state }: InstanceView) => REPORTING_STATES.includes(state),
  },
  restart: {
    label: "Restart",
    icon: RotateCw,
    minor: true,
    appliesTo: ({ state, interruption }: InstanceView) => state === "running" && !interruption,
  },
  reboot: {
    label: "Reboot",
    icon: Power,
    minor: true,
    appliesTo: (instance: InstanceView) => canReboot(instance) && !instance.interruption,
  },
  start: { label: "Start", icon: Play, appliesTo: ({ state }: InstanceView) => state === "stopped" },
  drain: { label: "Drain", icon: Hourglass, appliesTo: ({ state }: InstanceView) => canMove(state, "draining") },
  stop: { label: "Stop", icon: Pause, appliesTo: ({ state }: InstanceView) => canMove(state, "stopped") },
  release: {
    label: "Let go",
    icon: Unlink,
    appliesTo: ({ state, origin }: InstanceView) => origin === "adopted" && state !== "killed",
  },
  kill: { label: "Kill", icon: Trash2, appliesTo: ({ state }: InstanceView) => canMove(state, "killed") },
};
export type Order = keyof typeof ORDERS;
export const ORDER_NAMES = Object.keys(ORDERS) as Order[];

/** Those that need no more than a yes. */
export type PlainOrder = Exclude<Order, "exec">;

export interface OrderRequest {
  order: Order;
  ids: number[];
  /** The filter under which they were chosen. One that stops passing it is left out. */
  stillMeant?: (instance: InstanceView) => boolean;
  onDone?: () => void;
}

// The shell shows the dialog, so that it outlives the row or palette that asked for it.
export const useOrderRequest = create<OrderRequest | null>(() => null);
export const askToConfirm = (request: OrderRequest) => useOrderRequest.setState(request, true);
export const closeOrderRequest = () => useOrderRequest.setState(null, true);

export function orderItem(request: OrderRequest): MenuItem {
  const { appliesTo: _appliesTo, ...look } = ORDERS[request.order];
  return { ...look, danger: request.order === "kill", onSelect: () => askToConfirm(request) };
}
