export type RolloutState = "running" | "paused" | "stopped" | "done" | "cancelled";

/** Machines of one kind differ by about a fifth. */
export const CLEARLY_SLOWER = 0.75;

/** It may yet change the fleet. */
export const isUnderWay = (state: RolloutState) => state === "running" || state === "paused";
/** It is under way, or waits for an operator's decision. */
export const isOpen = (state: RolloutState) => isUnderWay(state) || state === "stopped";

interface OnTrial {
  rollout: number;
  /** Since when it has been seen ready without a break, in Unix milliseconds. */
  readyAt?: number;
}

/** A new rental that is to take over from the instance `of`. */
export interface Replacement extends OnTrial {
  role: "replacement";
  of: number;
  /** It has been judged sound, and `of` has yet to be drained. */
  passed?: true;
}

/** A worker that changes its commands where it is. */
export interface Update extends OnTrial {
  role: "update";
  from: number;
  to: number;
  /** Its setup or benchmark differs, so its rate is measured again. */
  remeasure: boolean;
  before: { benchRate: number | null; measuredRate: number | null };
  /** How often it has been told. */
  orders: number;
  /** It had fallen silent, and has had its one reboot. */
  rebooted?: boolean;
  /** Its job was failing already. */
  wasFailing?: boolean;
  /** It did not pass, so `to` is the revision that it had. */
  undoing?: true;
}

/** Set while a rollout answers for an instance. Its failure is then the revision's, and not its host's. */
export type Trial = Replacement | Update;

/** A new worker beside like hardware on the old revision. Rates are units an hour, and `dph` is the new worker's price. */
export interface Comparison {
  basis: "benchmark" | "output";
  hardware: string;
  before: number;
  after: number;
  dph: number;
}

export const isSlower = (comparison: Comparison | null): comparison is Comparison =>
  comparison !== null && comparison.after < CLEARLY_SLOWER * comparison.before;

/** A new worker that did not pass. `fault` says that the revision may be the cause. */
export interface Miss {
  fault: boolean;
}

export const undoOf = (update: Update): Update => ({
  ...update,
  ...{ to: update.from, undoing: true, orders: 0, rebooted: false, readyAt: undefined },
});
