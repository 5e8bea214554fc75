import type { Uses } from "../core/fleet/services";
import { MINUTE } from "../lib/clock";
import type { Simulator } from "../simulator";
import { DEMO_LOGIN_CODE } from "../vast/login-methods";

const BETWEEN_DEMANDS_MS = 15 * MINUTE;
const VISITOR_HAS_MS = MINUTE;

/** Now and then the demo's Vast wants a login. If no visitor gives it, the demo does, so that its fleet goes on. */
export async function demandLogins(
  { clock, signal, vastSession }: Uses<"signal" | "vastSession">,
  simulator: Simulator,
): Promise<void> {
  simulator.quirks.standingCode = DEMO_LOGIN_CODE;
  for (;;) {
    await clock.sleep(BETWEEN_DEMANDS_MS, signal);
    simulator.quirks.twoFactor = true;
    simulator.twoFactor.endSessions();
    await clock.sleep(VISITOR_HAS_MS, signal);
    if ((await vastSession.status()).loggedIn) continue;
    await vastSession.logIn({ method: "totp", code: DEMO_LOGIN_CODE }).catch(() => {
      // A visitor's wrong codes have locked the login.
      simulator.quirks.twoFactor = false;
    });
  }
}
