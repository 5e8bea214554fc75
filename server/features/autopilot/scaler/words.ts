import type { Action } from "../../../store/shapes/plans";

export const ratePerHour = (rate: number) => `${Number(rate.toFixed(rate < 10 ? 1 : 0))}/h`;
export const dollarsPerHour = (dph: number) => `$${dph.toFixed(2)}/h`;
export const unitCost = (dollars: number) => `$${Number(dollars.toPrecision(2))} a unit`;

export function actionInWords(action: Action): string {
  if (action.kind === "rent") {
    return `Rent ${action.hardware} on machine ${action.machineId} at ${dollarsPerHour(action.dph)}`;
  }
  if (action.kind === "ban") return `Ban machine ${action.machineId}`;
  return `${{ drain: "Drain", cancel: "Cancel", stop: "Stop", start: "Start" }[action.kind]} instance ${action.instanceId}`;
}
