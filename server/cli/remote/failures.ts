import { isClientError } from "../../api/client";
import { Refusal, SetupError } from "../../lib/errors";

export const EXIT = {
  failed: 1,
  differs: 2,
  notConfirmed: 3,
  unreachable: 4,
  notAllowed: 5,
  notFound: 6,
  timedOut: 124,
  interrupted: 130,
  /** For commands that pass on another command's status, as ssh does. */
  notRun: 255,
} as const;

/** Ends a command with a message and an exit code, and no stack. */
export class CommandFailure extends SetupError {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
  ) {
    super(message);
  }
}

/** No answer came, so a change may or may not have been made. */
export class Unreachable extends CommandFailure {
  constructor(message: string) {
    super(message, EXIT.unreachable);
  }
}

/** No address was given, and no manager runs on this directory's data. One that is still starting counts as none. */
export class NoLocalManager extends Unreachable {}

const EXIT_BY_CODE: Record<string, number> = {
  UNAUTHORIZED: EXIT.notAllowed,
  FORBIDDEN: EXIT.notAllowed,
  NOT_FOUND: EXIT.notFound,
  SERVICE_UNAVAILABLE: EXIT.unreachable,
};

/** The manager's code for a call that it refused. */
export function refusalCode(error: unknown): string | undefined {
  return isClientError(error) ? error.data?.code : undefined;
}

/** Anything else is a bug, and is thrown again with its stack. */
export function asFailure(error: unknown): CommandFailure {
  if (error instanceof CommandFailure) return error;
  if (error instanceof SetupError || error instanceof Refusal) return new CommandFailure(error.message);
  if (!isClientError(error)) throw error;
  if (error.cause instanceof CommandFailure) return error.cause;
  const code = refusalCode(error) ?? "";
  if (code !== "UNAUTHORIZED") return new CommandFailure(error.message, EXIT_BY_CODE[code]);
  const advice =
    "Give one with --token or VAST_MANAGER_TOKEN; `vast-manager token` makes one on the manager's machine.";
  const cause = error.message.startsWith("Sign in") ? "This manager needs a token" : error.message.replace(/\.$/, "");
  return new CommandFailure(`${cause}. ${advice}`, EXIT.notAllowed);
}

/** The same call may well succeed later. */
export function isPassing(error: unknown): boolean {
  const code = refusalCode(error);
  return (
    code === "INTERNAL_SERVER_ERROR" || code === "TOO_MANY_REQUESTS" || asFailure(error).exitCode === EXIT.unreachable
  );
}
