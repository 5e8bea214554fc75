import { hash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { onTestFinished, TestRunner } from "vitest";

/** Written by a run on the embedded database, and read by the run on PostgreSQL that follows it. */
const STATEMENT_LOG = process.env.TEST_STATEMENT_LOG;

/** These test stored values and formats, on which the drivers can differ within one statement. */
const ALWAYS_REPEATED = /\/(store|backup)\/(?!restore\.)/;

/** Their transactions overlap by chance, since a real script or daemon keeps calling, or the manager restarts. */
const NO_TEST_OF_LOCKS = /\/(script[\w-]*|in-place|cuzk\/status|restore)\.test/;

/** The same for a list of any length. */
const shapeOf = (text) => hash("md5", text.replace(/\$\d+(, \$\d+)*/g, "$").replace(/(\([^()]*\))(, \1)+/g, "$1"));

/** Logs what the present test sends to an embedded database, and whether its transactions compete. */
function logStatements({ db: { $client: client } }) {
  const { query, transaction } = client;
  const texts = new Set();
  const usage = { queries: 0, races: false };
  let open = 0;
  const noting =
    (send) =>
    (text, ...rest) => {
      texts.add(text);
      usage.queries++;
      return send(text, ...rest);
    };
  client.query = noting(query);
  client.transaction = (work) => {
    if (open++ > 0) usage.races = true;
    return transaction((inside) => work({ ...inside, query: noting(inside.query) })).finally(() => open--);
  };
  onTestFinished(({ task }) => {
    Object.assign(client, { query, transaction });
    const statements = [...new Set([...texts].map(shapeOf))];
    const entry = { id: task.id, file: `/${task.file.name}`, ...usage, statements };
    appendFileSync(STATEMENT_LOG, `${JSON.stringify(entry)}\n`);
  });
}

/** The ids of the tests that would send PostgreSQL nothing which the others do not. The longest go first. */
export function needlessRepeats(entries) {
  const senders = new Map();
  const count = ({ statements }, by) => {
    for (const statement of statements) senders.set(statement, (senders.get(statement) ?? 0) + by);
  };
  for (const entry of entries) count(entry, 1);
  const needless = new Set();
  for (const entry of entries.toSorted((a, b) => b.queries - a.queries)) {
    const hasSeveralFleets = entries.some((other) => other !== entry && other.id === entry.id);
    const races = entry.races && !NO_TEST_OF_LOCKS.test(entry.file);
    if (races || hasSeveralFleets || ALWAYS_REPEATED.test(entry.file)) continue;
    if (entry.statements.some((statement) => senders.get(statement) === 1)) continue;
    count(entry, -1);
    needless.add(entry.id);
  }
  return needless;
}

let needless;

/** With a statement log: adds the present test to it or, on PostgreSQL, skips the test if it is a needless repeat. */
export function repeatOnlyIfNeeded(database) {
  if (!STATEMENT_LOG) return;
  const { id, context, meta } = TestRunner.getCurrentTest();
  // It never reaches PostgreSQL, so it cannot stand in for another test there.
  if (meta.embeddedOnly) return;
  if (database.kind === "embedded") return logStatements(database);
  needless ??= needlessRepeats(
    readFileSync(STATEMENT_LOG, "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
  context.skip(needless.has(id), "Other tests send PostgreSQL the same statements");
}
