/** The methods by which Vast sends a code when asked. */
export const SENT_METHODS = ["email", "sms"] as const;
export const LOGIN_METHODS = ["totp", "backup_code", ...SENT_METHODS] as const;
export type SentMethod = (typeof SENT_METHODS)[number];
export type LoginMethod = (typeof LOGIN_METHODS)[number];

export function isSentMethod(method: string): method is SentMethod {
  return SENT_METHODS.some((sent) => sent === method);
}

/** A code as Vast wants it, from one as it was typed or pasted. Null if it cannot be a code of this method. */
export function tidyCode(method: LoginMethod, typed: string): string | null {
  const code = typed.normalize("NFKC").replace(/[\s\p{Pd}\p{Cf}]/gu, "");
  if (method !== "backup_code") return /^\d{6}$/.test(code) ? code : null;
  return /^([a-z0-9]{4})([a-z0-9]{4})([a-z0-9]{4})$/i.exec(code)?.slice(1).join("-") ?? null;
}

/** The demo's Vast takes this as any two-factor code. */
export const DEMO_LOGIN_CODE = "123456";
