import { type Clock, HOUR } from "../../lib/clock";

/**
 * The simulator's time and money. Nothing runs on a timer: `settle` plays what has fallen due since the last call, in
 * order, so that credit runs out at the right moment however far the clock has jumped.
 */
export class Ledger {
  /** Milliseconds since the epoch, as far as events have been played. */
  now: number;
  /** Dollars per hour being drawn from the credit. */
  dph = 0;
  private spent = false;
  /** Latest first, so that the next event is the last item. */
  private readonly due: { at: number; run: () => void }[] = [];

  constructor(
    private readonly clock: Clock,
    public credit: number,
    private readonly onCreditSpent: () => void,
  ) {
    this.now = clock.now().getTime();
  }

  after(ms: number, run: () => void): void {
    const at = this.now + ms;
    const index = this.due.findIndex((event) => event.at <= at);
    this.due.splice(index < 0 ? this.due.length : index, 0, { at, run });
  }

  setCredit(credit: number): void {
    this.credit = credit;
    this.spent = false;
  }

  settle(): void {
    const target = Math.max(this.now, this.clock.now().getTime());
    for (;;) {
      const nextEventAt = this.due.at(-1)?.at ?? Infinity;
      const spentAt = this.creditLastsUntil();
      const until = Math.min(target, nextEventAt, spentAt);
      this.credit -= (this.dph * (until - this.now)) / HOUR;
      this.now = until;
      if (until === spentAt) {
        this.credit = Math.min(this.credit, 0);
        this.spent = true;
        this.onCreditSpent();
      } else if (until === nextEventAt) this.due.pop()?.run();
      else return;
    }
  }

  private creditLastsUntil(): number {
    if (this.spent) return Infinity;
    if (this.credit <= 0) return this.now;
    return this.dph > 0 ? this.now + (this.credit / this.dph) * HOUR : Infinity;
  }
}
