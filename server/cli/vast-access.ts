import { EventEmitter } from "node:events";
import { aboutTheSecret } from "../core/monitor/two-factor";
import { systemClock } from "../lib/clock";
import type { Config } from "../lib/config";
import { messageOf } from "../lib/errors";
import type { Redactor } from "../lib/redact";
import { hashSecret } from "../lib/secrets";
import { createVastClient, type SessionKeys } from "../vast/client";
import { createPacer, ownTurns } from "../vast/pacing";
import { type Link, NoData, withLink } from "./link";

export type VastAccess = ReturnType<typeof accessVast>;

/**
 * A command's own way to Vast. It opens the database only for a two-factor session, which it shares with the manager:
 * the database may be what is broken.
 */
export function accessVast(config: Config, redact: Redactor, fetch = globalThis.fetch, clock = systemClock) {
  const keyHash = hashSecret(config.vast.apiKey);
  const pacer = createPacer(ownTurns(), clock, config.vast.pacing);
  const stored = <Result>(work: (link: Link) => Promise<Result>, maySetUp = true) =>
    withLink(config, work, { maySetUp });
  let sessionKey: string | null = null;
  let loginAdvice = aboutTheSecret(null);

  const session: SessionKeys = {
    key: () => sessionKey,
    async recover(refused) {
      try {
        const shared = await stored(
          (link) => link.run("vastSession", { keyHash, refused }),
          Boolean(config.totpSecret),
        );
        redact.learn(shared.sessionKey);
        sessionKey = shared.sessionKey;
        const needsRestart = config.totpSecret && !shared.automatic;
        loginAdvice = needsRestart ? "Restart the manager to use VAST_TOTP_SECRET." : aboutTheSecret(shared.automatic);
      } catch (error) {
        sessionKey = null;
        if (!(error instanceof NoData)) loginAdvice = `No session can be read: ${redact(messageOf(error))}`;
      }
      return sessionKey !== refused;
    },
  };

  const options = { ...config.vast, pacer, redact, session, fetch, clock };
  return {
    redact,
    /** No call leaves once `signal` has aborted. */
    client: (signal = new AbortController().signal) =>
      createVastClient({ ...options, signal, calls: new EventEmitter() }),
    hasSession: () => sessionKey !== null,
    loginAdvice: () => loginAdvice,
    logIn: (proof: { code: string; method?: string }) => stored((link) => link.run("vastLogin", { keyHash, ...proof })),
    sendCode: (method: string) => stored((link) => link.run("vastSendCode", { keyHash, method })),
  };
}
