import { randomBytes, randomInt } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Secret, TOTP } from "otpauth";
import { MINUTE, SECOND } from "../../lib/clock";
import type { Account } from "../model/account";
import type { Call } from "../model/faults";
import { ERROR_REPLIES, ok, type Reply, refusal } from "../model/replies";

const WRONG_CODES_ALLOWED = 5;
const LOCKOUT_MS = 15 * MINUTE;
const CHALLENGE_LIFE_MS = 10 * MINUTE;
const KEPT = { max: 1000 };

export interface SentCode {
  method: "email" | "sms";
  code: string;
  secret: string;
  at: number;
}

const hex = (bytes: number) => randomBytes(bytes).toString("hex");

/** The account's second factors, and the sessions that they open. */
export class TwoFactor {
  readonly totpSecret = new Secret().base32;
  /** Those not yet used. */
  readonly backupCodes = Array.from({ length: 10 }, () => [hex(2), hex(2), hex(2)].join("-").toUpperCase());
  /** The latest code sent by each method, until it is used. */
  readonly sent: Partial<Record<SentCode["method"], SentCode>> = {};
  onSent = (_: SentCode) => {};

  private readonly totp = new TOTP({ secret: this.totpSecret });
  /** When each began. */
  private readonly sessions = new LRUCache<string, number>(KEPT);
  private lastStepUsed = 0;
  private wrongCodes = 0;
  private lockedUntil = 0;
  private lapses = 0;

  constructor(private readonly account: Account) {}

  /** What an authenticator app shows now. */
  code(): string {
    this.account.ledger.settle();
    return this.totp.generate({ timestamp: this.account.now });
  }

  sessionKeys(): string[] {
    return [...this.sessions.keys()];
  }

  endSessions(): void {
    for (const key of this.sessionKeys()) this.sessions.set(key, -Infinity);
  }

  isSessionKey(key: string): boolean {
    return this.sessions.has(key);
  }

  /** A lapse takes each of its known forms in turn. */
  refuseSession(key: string): Reply | undefined {
    const { now, quirks } = this.account;
    if (now - (this.sessions.get(key) ?? -Infinity) < quirks.sessionSeconds * SECOND) return undefined;
    const { sessionExpired, wrongKey401, sessionExpired401, wrongKey404 } = ERROR_REPLIES;
    return [sessionExpired, wrongKey401, sessionExpired401, wrongKey404][this.lapses++ % 4];
  }

  sendCode(path: string): Reply {
    const method = path.includes("/sms/") ? "sms" : "email";
    if (method === "sms" && !path.includes("/resend/") && this.openChallenge(method)) {
      return refusal(400, "tfa_challenge_exists", "A code was sent recently");
    }
    const code = this.account.quirks.standingCode ?? String(randomInt(1e6)).padStart(6, "0");
    const sent = { method, code, secret: hex(16), at: this.account.now } as const;
    this.sent[method] = sent;
    this.onSent(sent);
    // Only the answer about an email has `success`.
    return ok({ ...(method === "email" && { success: true }), msg: "2FA Sent", secret: sent.secret });
  }

  logIn({ body }: Call, user: object): Reply {
    const { now } = this.account;
    if (now < this.lockedUntil) return ERROR_REPLIES.loginLocked;
    const refused = this.refuseCode(body);
    if (refused) {
      if (++this.wrongCodes % WRONG_CODES_ALLOWED === 0) this.lockedUntil = now + LOCKOUT_MS;
      return refused;
    }
    this.wrongCodes = 0;
    // Its shape is not known, so it has none that a redactor would mask unprompted.
    const key = `session.${randomBytes(18).toString("base64url")}`;
    this.sessions.set(key, now);
    return ok({ ...user, tfa_status: "enabled", session_key: key });
  }

  /** Every code works once. */
  private refuseCode({ tfa_method: method, code, secret, backup_code: backup }: Call["body"]): Reply | undefined {
    const { now, quirks } = this.account;
    if ((code ?? backup) === undefined) return refusal(400, "missing_auth_value", "A code is required");
    if (code === quirks.standingCode) return undefined;
    if (backup !== undefined) {
      const index = this.backupCodes.indexOf(String(backup));
      if (index < 0) return refusal(401, "invalid_backup_code", "Invalid or used backup code");
      this.backupCodes.splice(index, 1);
    } else if (method === "totp") {
      const drift = this.totp.validate({ token: String(code), timestamp: now, window: 1 });
      const step = this.totp.counter({ timestamp: now }) + (drift ?? 0);
      if (drift === null || step <= this.lastStepUsed) return ERROR_REPLIES.wrongCode;
      this.lastStepUsed = step;
    } else if (method === "email" || method === "sms") {
      if (!secret || this.sent[method]?.secret !== secret) return refusal(400, "challenge_not_found", "No challenge");
      if (!this.openChallenge(method)) return refusal(400, "2fa_expired", "The code has expired");
      if (this.sent[method]?.code !== code) return ERROR_REPLIES.wrongCode;
      delete this.sent[method];
    } else return refusal(400, "invalid_tfa_method", "Unsupported method");
    return undefined;
  }

  private openChallenge(method: SentCode["method"]): boolean {
    return this.account.now - (this.sent[method]?.at ?? -Infinity) < CHALLENGE_LIFE_MS;
  }
}
