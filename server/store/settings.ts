import { compare, type FieldWords } from "../lib/compare";
import type { Db, Store } from "./db/database";
import { defineRecord } from "./db/records";
import { appendEvent, exclusively } from "./events/append";
import type { Actor } from "./shapes/events";
import { DEFAULT_SETTINGS, SETTING_WORDS } from "./shapes/settings";

/** A stored set of values with defaults, whose changes are events. */
export function defineSettings<Values extends object>(
  key: string,
  defaults: Values,
  words: FieldWords<Values>,
  prefix = { name: "", words: "" },
) {
  const stored = defineRecord<Partial<Values>>(key);
  const read = async (db: Db): Promise<Values> => ({ ...defaults, ...(await stored.read(db)) });
  const update = (store: Store, actor: Actor, changes: Partial<Values>) =>
    exclusively(store, async (locked): Promise<Values> => {
      const { after, changed, inWords } = compare(await read(locked.db), changes, words);
      if (changed.length === 0) return after;
      await stored.write(locked.db, after);
      const names = changed.map((name) => prefix.name + name);
      await appendEvent(locked, actor, { type: "settings", changed: names, reason: prefix.words + inWords });
      return after;
    });
  return { read, update };
}

const settings = defineSettings("settings", DEFAULT_SETTINGS, SETTING_WORDS);
export const readSettings = settings.read;
export const updateSettings = settings.update;
