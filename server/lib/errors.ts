export type RefusalCode =
  | "BAD_REQUEST"
  | "UNAUTHORIZED"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "CONFLICT"
  | "PRECONDITION_FAILED"
  | "PAYLOAD_TOO_LARGE"
  | "TOO_MANY_REQUESTS";

/** A request that the manager understood and declined. Its message is written for the caller. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
    /** The same, where the message tells of other workloads. */
    readonly discreetly?: string,
  ) {
    super(message);
  }
}

/** Something that the operator must fix before the manager can start. It is printed without a stack. */
export class SetupError extends Error {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // fetch and drizzle both keep the useful part in `cause`, and drizzle's own message quotes the query's values.
  if (error.cause instanceof Error) return messageOf(error.cause);
  return error.message || (error as NodeJS.ErrnoException).code || error.name;
}

/** For a token that is limited to some workloads, and for any record of one workload, since such a token reads those. */
export function discreetMessageOf(error: unknown): string {
  return (error instanceof Refusal && error.discreetly) || messageOf(error);
}

/** What a caller is told of an unexpected error, whose own text could hold anything. */
export const INTERNAL_FAILURE = "The manager could not complete this. Its log has the cause; it is safe to try again.";
