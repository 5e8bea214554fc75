import type { Reply } from "./replies";

export type Operation =
  | "list"
  | "show"
  | "search"
  | "create"
  | "destroy"
  | "bulkDestroy"
  | "setState"
  | "reboot"
  | "label"
  | "logs"
  | "logFile"
  | "user"
  | "charges"
  | "login"
  | "sendCode"
  | "attachSshKey"
  | "priceIncreases"
  | "answerPriceIncrease";

/** "drop" closes the connection without a reply; "hang" keeps it open for ever. */
export type Outcome = Reply | "drop" | "hang";

export interface Call {
  operation: Operation;
  /** The id in the path: an offer's for create, otherwise an instance's. */
  id: number | undefined;
  body: Record<string, unknown>;
  query: Record<string, string>;
  /** Unset until the call is answered. */
  status?: number | "drop" | "hang";
  at: Date;
}

export interface Fault {
  /** Any operation if left out. */
  operation?: Operation | Operation[];
  /** Default 1; may be Infinity. */
  times?: number;
  /** Lets this many matching calls through first. */
  skip?: number;
  when?: (call: Call) => unknown;
  /** Replaces the reply. Without it the call is answered as usual, which is useful with `until`. */
  reply?: Outcome;
  /** The call takes effect, and only its reply is replaced or held. */
  applied?: boolean;
  /** Holds the call until this settles, to stage a race. */
  until?: Promise<unknown>;
}

export class Faults {
  private active = new Set<Fault & { times: number; skip: number }>();

  /** Returns a function that removes the fault. */
  add(fault: Fault): () => void {
    const entry = { ...fault, times: fault.times ?? 1, skip: fault.skip ?? 0 };
    if (entry.times > 0) this.active.add(entry);
    return () => void this.active.delete(entry);
  }

  clear(): void {
    this.active.clear();
  }

  /** The oldest fault that this call sets off. */
  take(call: Call): Fault | undefined {
    for (const fault of this.active) {
      if (fault.operation && ![fault.operation].flat().includes(call.operation)) continue;
      if (fault.when && !fault.when(call)) continue;
      if (fault.skip-- > 0) continue;
      if (--fault.times <= 0) this.active.delete(fault);
      return fault;
    }
    return undefined;
  }
}
