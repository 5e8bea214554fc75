import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { type LoginRecord, type LoginState, noLogin } from "../vast/login-state";
import type { Store } from "./db/database";
import { defineRecord } from "./db/records";
import { exclusively } from "./events/append";

/** Begins the key of each such record. Backups leave them out. */
export const LOGIN_RECORD_PREFIX = "vast login ";
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** One API key's login, shared by all replicas. It is encrypted with that key, which the database does not hold. */
export function loginRecord(store: Store, apiKey: string): LoginRecord {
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

    change: (edit) =>
      exclusively(store, async ({ db }) => {
        const state = unseal(await record.read(db));
        const result = edit(state);
        await record.write(db, { sealed: seal(state) });
        return result;
      }),
  };
}
