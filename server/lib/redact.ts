/** Our own tokens, and Vast's 64-digit keys (but not an image's digest). */
const KEY_SHAPES = /vm[a-z]_[\w-]{20,}|(?<!sha256:)\b[0-9a-f]{64}\b/g;
/** Anything shorter, such as `1` or `true`, would blank out ordinary text. */
const SHORTEST_SECRET = 6;
export const MASK = "[redacted]";

export interface Redactor {
  (text: string): string;
  /** Masks these from now on, as written and as JSON or a URL would quote them. */
  learn(...secrets: (string | null | undefined)[]): void;
}

export function createRedactor(): Redactor {
  let longestFirst: string[] = [];
  const redact = (text: string) =>
    longestFirst.reduce((masked, secret) => masked.replaceAll(secret, MASK), text).replace(KEY_SHAPES, MASK);

  const learn: Redactor["learn"] = (...secrets) => {
    const forms = secrets.flatMap((secret) =>
      secret && secret.length >= SHORTEST_SECRET
        ? [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]
        : [],
    );
    longestFirst = [...new Set([...longestFirst, ...forms])].sort((a, b) => b.length - a.length);
  };
  return Object.assign(redact, { learn });
}
