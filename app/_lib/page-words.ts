/** The API begins each complaint with a field's name, such as `taskNames[0]: …`. A page shows its own label for it. */
export function inPageWords(message: string, labels: Record<string, string>): string {
  return message.replace(/(?<=^|; )([\w.]+)(?:\[\d+\])?/g, (whole, path: string) => {
    const name = Object.keys(labels).find((name) => path === name || path.startsWith(`${name}.`));
    return name ? `${labels[name]}${path.slice(name.length).replace(".", " ")}` : whole;
  });
}

/** Follows the refusal of a stale save. */
export const MERGED = "Your edits are kept, on top of theirs. Look them over, and save again.";
