/** The first version of the worker script that can do each. */
const SINCE_VERSION = { restart: 2, update: 3, exec: 3, move: 3, tasks: 4, rest: 5 };
export type Ability = keyof typeof SINCE_VERSION;

type Scripted = { scriptVersion: number | null };

export function scriptCan({ scriptVersion }: Scripted, ability: Ability): boolean {
  return scriptVersion !== null && scriptVersion >= SINCE_VERSION[ability];
}

/** Null if it can. */
export function whyScriptCannot(row: Scripted, ability: Ability): string | null {
  if (scriptCan(row, ability)) return null;
  const has =
    row.scriptVersion === null
      ? "its worker has stated none: it runs the first script, or none at all"
      : `its worker runs version ${row.scriptVersion}`;
  return `That takes version ${SINCE_VERSION[ability]} of the worker script, and ${has}. A container that runs the script fetches the newest when it is rebooted.`;
}
