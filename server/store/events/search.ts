import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { events } from "../schema";
import { LABEL_FIELD, LABEL_RULES, type LabelRule } from "../shapes/event-labels";

const INSTANCE = /(?<!\S)#(\d{1,9})(?!\S)/g;

const holds = (text: SQL, phrase: string) => sql`strpos(lower(${text}), lower(${phrase})) > 0`;

function labelHolds({ type, fields, label }: LabelRule, phrase: string): SQL | undefined {
  const applies = and(eq(events.type, type), sql`${events.data} @> ${JSON.stringify(fields)}::text::jsonb`);
  const parts = label.split(LABEL_FIELD);
  if (parts.length === 1) return label.toLowerCase().includes(phrase.toLowerCase()) ? applies : undefined;
  const filled = parts.map((part, index) => (index % 2 ? sql`${events.data} ->> ${part}::text` : sql`${part}::text`));
  return and(applies, holds(sql`concat(${sql.join(filled, sql`, `)})`, phrase));
}

/** "#12" keeps the events that are about that instance or name it. The rest is found in the label, actor or fields. */
export function matchesSearch(search: string): SQL | undefined {
  const named = [...search.matchAll(INSTANCE)].map(([, id]) =>
    or(eq(events.instanceId, Number(id)), sql`${events.data} ->> 'reason' ~* ${`(#|instance )${id}\\M`}`),
  );
  const phrase = search.replace(INSTANCE, "").trim();
  const values = sql`(select string_agg(value, ' ') from jsonb_each_text(${events.data}))`;
  const text = sql`concat_ws(' ', replace(${events.type}, '_', ' '), ${events.actor}, ${values})`;
  return and(or(...named), or(holds(text, phrase), ...LABEL_RULES.map((rule) => labelHolds(rule, phrase))));
}
