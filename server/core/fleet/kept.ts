import type { Instance } from "../../store/schema";

export const KEPT_COLUMNS = ["origin", "disposable"] as const;

/** Adopted by hand, with a disk that may hold anything: only an order, or a limit set on it, destroys it. */
export const isKept = ({ origin, disposable }: Pick<Instance, (typeof KEPT_COLUMNS)[number]>) =>
  origin === "adopted" && !disposable;

/** Any other instance would have been killed for what ails this one. */
export const isSpared = (row: Pick<Instance, (typeof KEPT_COLUMNS)[number] | "warningCode">) =>
  isKept(row) && row.warningCode !== null && row.warningCode !== "stop_again";
