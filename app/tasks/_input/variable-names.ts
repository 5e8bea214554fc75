const VALID = /^[A-Za-z_]\w{0,63}$/;
/** What the shell, the loader or the manager relies on. In lower case they are harmless. */
const RESERVED =
  /^((TASK|VAST|LD|LC)_\w*|BASH\w*|PATH|HOME|SHELL|USER|(OLD)?PWD|IFS|ENV|LANG|TMPDIR|PS\d|E?UID|PPID|RANDOM|SECONDS|LINENO|OPTIND|GROUPS|SHLVL|MIN_RATE)$/;

export const isReserved = (name: string) => RESERVED.test(name);

const UNACCENTED: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };

/** "Input File" is `input_file`, and "Größe" is `grosse`. Empty if it has no Latin letter or digit. */
export const simplified = (header: string) =>
  header
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}|[ßæœøłđı]/gu, (letter) => UNACCENTED[letter] ?? "")
    .replace(/[^a-z0-9]+/g, "_")
    .slice(0, 60)
    .replace(/^_|_$/g, "");

/** A variable for each header, no two alike. A header that is a good name already keeps it. */
export function variableNames(headers: string[]): string[] {
  const isKept = (header: string) => VALID.test(header) && header !== "_" && !isReserved(header);
  const taken = new Set(headers.filter(isKept));
  return headers.map((header, index) => {
    if (isKept(header) && headers.indexOf(header) === index) return header;
    const base = isKept(header) ? header : (simplified(header) || String(index + 1)).replace(/^(?=\d)/, "column_");
    let name = base;
    for (let copy = 2; taken.has(name); copy++) name = `${base}_${copy}`;
    taken.add(name);
    return name;
  });
}
