import type { Condition } from "../../store";
import type { SessionStatus } from "../../vast/session";

const BY_HAND = "Log in from the Fleet page, or with `vast-manager doctor`.";
const AT_STAKE = "Until then rentals bill on, and none can be seen, made, stopped or destroyed.";

/** What to do about Vast's demand for a login. */
export function loginCondition({ automatic }: SessionStatus): Condition {
  return { kind: "two_factor", message: `${BY_HAND} ${AT_STAKE} ${aboutTheSecret(automatic)}` };
}

export function aboutTheSecret(automatic: SessionStatus["automatic"]): string {
  if (!automatic) return "With VAST_TOTP_SECRET the manager logs in by itself.";
  if (automatic.gaveUp)
    return "Vast refused three codes from VAST_TOTP_SECRET, so no more are tried: check it, and this machine's clock.";
  if (!automatic.error) return "VAST_TOTP_SECRET will be tried shortly.";
  return `VAST_TOTP_SECRET failed, and will be tried again later: check it, and this machine's clock. ${automatic.error}.`;
}
