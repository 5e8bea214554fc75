import { createHash, randomBytes } from "node:crypto";

// The prefixes let the redactor recognise a secret that is stored only as a hash.
const PREFIXES = { token: "vmt", worker: "vmw", enrolment: "vme", session: "vms", code: "vmc" };

export function newSecret(kind: keyof typeof PREFIXES): string {
  return `${PREFIXES[kind]}_${randomBytes(24).toString("base64url")}`;
}

export function isSecretOf(kind: keyof typeof PREFIXES, secret: string): boolean {
  return secret.startsWith(`${PREFIXES[kind]}_`);
}

export function hashSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

export function isGenerated(secret: string): boolean {
  return /^vm[a-z]_[\w-]{32}$/.test(secret);
}
