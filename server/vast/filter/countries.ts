const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
/** Codes that name a group of countries or no place at all. */
const NOT_COUNTRIES = ["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"];
const OTHER_NAMES = { uk: "GB", england: "GB", usa: "US", america: "US", korea: "KR", uae: "AE", turkey: "TR" };

const keyOf = (name: string) =>
  name
    .normalize("NFD")
    .toLowerCase()
    .replace(/[^a-z]/g, "");
let codes: Map<string, string> | undefined;

function listCodes(): Map<string, string> {
  const names = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
  const shortNames = new Intl.DisplayNames("en", { type: "region", style: "short" });
  const known = LETTERS.flatMap((first) => LETTERS.map((second) => first + second))
    // Intl also knows retired codes, such as DD for Germany, and replaces them in a locale.
    .filter((code) => names.of(code) && new Intl.Locale(`und-${code}`).region === code && !NOT_COUNTRIES.includes(code))
    .flatMap((code) => [code, names.of(code), shortNames.of(code)].map((name) => [keyOf(name ?? code), code] as const));
  return new Map([...known, ...Object.entries(OTHER_NAMES)]);
}

/** The two-letter code of a country that is given by its code or its English name. */
export function countryCode(typed: string): string | undefined {
  codes ??= listCodes();
  return codes.get(keyOf(typed));
}
