import type { TOTP } from "otpauth";
import type { Logger } from "pino";
import { type Clock, MINUTE, SECOND } from "../lib/clock";
import { Refusal } from "../lib/errors";
import type { Redactor } from "../lib/redact";
import { hashSecret } from "../lib/secrets";
import { spanInWords } from "../lib/text";
import type { SessionKeys } from "./client";
import { VastError } from "./errors";
import { type Proof, requestCode, requestSessionKey } from "./login-calls";
import { isSentMethod, type SentMethod } from "./login-methods";
import { type LoginRecord, type LoginState, noLogin, type Tries } from "./login-state";
import { ENDPOINTS } from "./pacing";
import type { TransportOptions } from "./transport";

const BUSY_MS = ENDPOINTS.login.timeoutMs + 5 * SECOND;
const VAST_LOCKOUT_MS = 15 * MINUTE;
/** One refusal may be a code that a person had just used, so two more are tried. After those, none is. */
const WAITS_AFTER_REFUSAL_MS = [2 * MINUTE, VAST_LOCKOUT_MS + MINUTE];
const FIRST_WAIT_WITHOUT_VERDICT_MS = 30 * SECOND;
const PEOPLE_LIMITS = {
  entered: { what: "failed logins", most: 5, withinMs: 5 * MINUTE },
  sent: { what: "codes sent", most: 3, withinMs: 5 * MINUTE },
};
const UNTRIED: Tries = { sent: 0, refused: 0, notBefore: 0, error: null };

export interface SessionOptions extends TransportOptions {
  clock: Clock;
  record: LoginRecord;
  totp: TOTP | null;
  redact: Redactor;
  log: Logger;
}

export interface SessionStatus {
  loggedIn: boolean;
  /** How VAST_TOTP_SECRET fares, if it is set. */
  automatic: { gaveUp: boolean; error: string | null } | null;
}

export type VastSession = Awaited<ReturnType<typeof openSession>>;

const isLockout = (error: VastError) => error.code === "tfa_locked";
const isVerdict = ({ kind }: VastError) => kind !== "throttled" && kind !== "unclear";
const hasGivenUp = ({ refused }: Tries) => refused > WAITS_AFTER_REFUSAL_MS.length;

/** The two-factor session of this API key. One code at a time goes to Vast, from all replicas together. */
export async function openSession(options: SessionOptions) {
  const { clock, record, totp, redact, log } = options;
  const secretId = hashSecret(totp?.secret.base32 ?? "");
  const now = () => clock.now().getTime();
  const triesIn = (state: LoginState) => state.tries[secretId] ?? UNTRIED;
  /** Kept until Vast refuses it, so that an ordinary call costs no query. */
  let current: string | null = null;
  let recovering: Promise<unknown> = Promise.resolve();

  function use(sessionKey: string | null) {
    redact.learn(sessionKey);
    current = sessionKey;
  }

  /** The state once no code is with Vast. */
  async function settled(): Promise<LoginState> {
    for (;;) {
      const state = await record.read();
      if (state.busyUntil <= now()) return state;
      await clock.sleep(SECOND / 4);
    }
  }

  /** Sends a code, for a caller that has set `busyUntil`. Returns Vast's refusal, if any. */
  async function submit(proof: Proof, noteFailure?: (state: LoginState, error: VastError) => void) {
    const outcome = await requestSessionKey(options, proof).catch((error: VastError) => error);
    if (typeof outcome === "string") {
      use(outcome);
      await record.change((state) =>
        Object.assign(state, { ...noLogin(), sessionKey: outcome, nextCodeAt: state.nextCodeAt }),
      );
      return null;
    }
    await record.change((state) => {
      state.busyUntil = 0;
      noteFailure?.(state, outcome);
    });
    return outcome;
  }

  function mayTry(state: LoginState): boolean {
    const tries = triesIn(state);
    return (
      !state.sessionKey && !hasGivenUp(tries) && now() >= Math.max(state.busyUntil, state.nextCodeAt, tries.notBefore)
    );
  }

  /** The try is counted before it leaves, so that a crash cannot make a loop of it either. */
  function claimTry(state: LoginState, generator: TOTP): string | null {
    if (!mayTry(state)) return null;
    const timestamp = now();
    const tries = triesIn(state);
    const waitMs = Math.min(FIRST_WAIT_WITHOUT_VERDICT_MS * 2 ** tries.sent, VAST_LOCKOUT_MS);
    state.tries[secretId] = { ...tries, sent: tries.sent + 1, notBefore: timestamp + waitMs };
    state.busyUntil = timestamp + BUSY_MS;
    state.nextCodeAt = timestamp + generator.remaining({ timestamp });
    return generator.generate({ timestamp });
  }

  function noteFailedTry(state: LoginState, error: VastError) {
    const tries = { ...triesIn(state), error: error.message };
    if (isLockout(error)) tries.notBefore = now() + VAST_LOCKOUT_MS;
    else if (isVerdict(error)) tries.notBefore = now() + (WAITS_AFTER_REFUSAL_MS[tries.refused++] ?? 0);
    state.tries[secretId] = tries;
  }

  async function logInByItself(generator: TOTP) {
    const code = await record.change((state) => claimTry(state, generator));
    if (!code) return;
    const err = await submit({ method: "totp", code }, noteFailedTry);
    if (err) log.warn({ err }, "The login to Vast with VAST_TOTP_SECRET failed");
    else log.info("Logged in to Vast with VAST_TOTP_SECRET");
  }

  async function recover(refused: string | null): Promise<boolean> {
    let state = await settled();
    if (refused !== null && state.sessionKey === refused) {
      await record.change((latest) => {
        if (latest.sessionKey === refused) latest.sessionKey = null;
      });
      state = await settled();
    }
    if (totp && mayTry(state)) {
      await logInByItself(totp);
      state = await settled();
    }
    use(state.sessionKey);
    // After a lapse that includes the plain key: it still opens search, and shows whether the key itself is wrong.
    return state.sessionKey !== refused;
  }

  function countAgainstLimit(state: LoginState, kind: keyof typeof PEOPLE_LIMITS) {
    const { what, most, withinMs } = PEOPLE_LIMITS[kind];
    const recent = state.recent[kind].filter((at) => at > now() - withinMs);
    if (recent.length >= most) {
      const wait = spanInWords(Math.min(...recent) + withinMs - now());
      const limit = `the limit is ${most} in ${spanInWords(withinMs)}`;
      throw new Refusal("TOO_MANY_REQUESTS", `Too many ${what}: ${limit}. Try again in ${wait}.`);
    }
    state.recent[kind] = [...recent, now()];
  }

  function claimEntry(state: LoginState, proof: Proof): Proof | null {
    if (state.busyUntil > now()) return null;
    const secret = isSentMethod(proof.method) ? (proof.secret ?? state.challenges[proof.method]) : proof.secret;
    if (isSentMethod(proof.method) && !secret) {
      throw new Refusal("PRECONDITION_FAILED", `No code has been sent by ${proof.method}. Have one sent first.`);
    }
    countAgainstLimit(state, "entered");
    state.busyUntil = now() + BUSY_MS;
    return { ...proof, secret };
  }

  use((await record.read()).sessionKey);

  const keys: SessionKeys = {
    key: () => current,
    recover(refused) {
      // In turn, since a lapse refuses every call that is out.
      const recovered = recovering.then(() => recover(refused));
      recovering = recovered.catch(() => {});
      return recovered;
    },
  };

  return {
    ...keys,

    async status(): Promise<SessionStatus> {
      const state = await record.read();
      const tries = triesIn(state);
      return {
        loggedIn: state.sessionKey !== null,
        automatic: totp ? { gaveUp: hasGivenUp(tries), error: tries.error } : null,
      };
    },

    /** A person's login. If another succeeds while this one waits its turn, its code is not spent. */
    async logIn(proof: Proof): Promise<void> {
      const before = (await record.read()).sessionKey;
      const isNew = ({ sessionKey }: LoginState) => sessionKey !== null && sessionKey !== before;
      for (;;) {
        const state = await settled();
        if (isNew(state)) return use(state.sessionKey);
        const claimed = await record.change((latest) => (isNew(latest) ? null : claimEntry(latest, proof)));
        if (!claimed) continue;
        const error = await submit(claimed);
        if (error) throw explainFailure(error);
        return;
      }
    },

    /** The secret that comes with the code stays here: with both, anyone could sign in to Vast's console. */
    async sendCode(method: SentMethod): Promise<void> {
      await record.change((state) => countAgainstLimit(state, "sent"));
      const secret = await requestCode(options, method);
      redact.learn(secret);
      await record.change((state) => {
        state.challenges[method] = secret;
      });
    },
  };
}

function explainFailure(error: VastError): Error {
  if (isLockout(error)) {
    const advice = `Wait ${spanInWords(VAST_LOCKOUT_MS)}, or try another method.`;
    return new VastError("throttled", `Vast has locked the login after too many wrong codes. ${advice}`);
  }
  if (!isVerdict(error)) return error;
  return new Refusal("BAD_REQUEST", `The code was not accepted; each works once, and not for long. ${error.message}`);
}
