import { Hourglass, Pause, Play, Trash2, Unlink } from "lucide-react";
import { create } from "zustand";

import type { InstanceView } from "@/server/core/fleet/view";
import { canMove } from "@/server/store/shapes/states";

export const ORDERS = {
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
