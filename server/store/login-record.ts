import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import type { SentMethod } from "../vast/login-methods";
import { defineRecord } from "./db/records";
import { exclusively, type Store } from "./events/append";

/** Begins the key of each such record. Backups leave them out. */
export const LOGIN_RECORD_PREFIX = "vast login ";
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** The tries of one TOTP secret since the last login. */
export interface Tries {
  sent: number;
  refused: number;
  notBefore: number;
  error: string | null;
}

/** Times are Unix milliseconds. */
export interface LoginState {
  sessionKey: string | null;
  /** A code is with Vast. It is a time, so that a replica that dies holds up no other for long. */
  busyUntil: number;
  /** When the period of the last generated code ends. Vast may take a code only once. */
  nextCodeAt: number;
  /** By secret, so that replicas that differ in theirs do not wipe out each other's count. */
  tries: Record<string, Tries>;
  /** When people last entered codes, and last had one sent. */
  recent: { entered: number[]; sent: number[] };
  challenges: Partial<Record<SentMethod, string>>;
}

export const noLogin = (): LoginState => ({
  sessionKey: null,
  busyUntil: 0,
  nextCodeAt: 0,
  tries: {},
  recent: { entered: [], sent: [] },
  challenges: {},
});

/** One API key's login, shared by all replicas. It is encrypted with that key, which the database does not hold. */
export function loginRecord(store: Store, apiKey: string) {
  const derive = (purpose: string) => createHmac("sha256", apiKey).update(purpose).digest();
  const record = defineRecord<{ sealed: string }>(LOGIN_RECORD_PREFIX + derive("name").toString("hex", 0, 8));
  const cipherKey = derive("cipher");

  function seal(state: LoginState): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv("aes-256-gcm", cipherKey, iv);
    return Buffer.concat([iv, cipher.update(JSON.stringify(state)), cipher.final(), cipher.getAuthTag()]).toString(
      "base64",
    );
  }

  function unseal(stored: { sealed: string } | undefined): LoginState {
    if (!stored) return noLogin();
    const bytes = Buffer.from(stored.sealed, "base64");
    const decipher = createDecipheriv("aes-256-gcm", cipherKey, bytes.subarray(0, IV_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString(),
    );
  }

  return {
    read: async () => unseal(await record.read(store.db)),
    /** `edit` changes the state in place, with no other replica between the read and the write. */
    change: <Result>(edit: (state: LoginState) => Result) =>
      exclusively(store, async ({ db }) => {
        const state = unseal(await record.read(db));
        const result = edit(state);
        await record.write(db, { sealed: seal(state) });
        return result;
      }),
  };
}
