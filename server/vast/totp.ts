import { Secret, TOTP, URI } from "otpauth";

/** Ten bytes, which is the least that authenticator apps hand out. */
const BASE32_SECRET = /^[A-Z2-7]{16,}$/;

/** The generator for an `otpauth://` URL, or for a secret in any spacing and case. Null if the text is neither. */
export function parseTotp(pasted: string): TOTP | null {
  if (!/^otpauth:/i.test(pasted)) {
    const base32 = pasted.replace(/[\s=-]/g, "").toUpperCase();
    return BASE32_SECRET.test(base32) ? new TOTP({ secret: Secret.fromBase32(base32) }) : null;
  }
  try {
    const generator = URI.parse(pasted);
    return generator instanceof TOTP ? generator : null;
  } catch {
    return null;
  }
}
