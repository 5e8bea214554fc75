import { type PGlite, parse, protocol, type QueryOptions } from "@electric-sql/pglite";
import { LRUCache } from "lru-cache";
import { MINUTE } from "../../lib/clock";

const { serialize } = protocol;
const KEPT_CHARACTERS = 1_000_000;
type Statement = { name: string; description: Parameters<typeof parse.parseResults>[0] };
type Query = [text: string, params: unknown[], options?: QueryOptions];

/** What drizzle needs of `client`, with each statement prepared once. PGlite would parse and describe it every time. */
export function withPreparedStatements(client: PGlite): PGlite {
  const closings: Uint8Array[] = [];
  const statements = new LRUCache<string, Statement>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: (_, text) => Math.min(text.length + 1_000, KEPT_CHARACTERS),
    // No autovacuum runs here, to discard a plan that its table has outgrown.
    ttl: MINUTE,
    dispose: ({ name }) => closings.push(serialize.close({ type: "S", name })),
  });
  let [prepared, schemaChanges] = [0, 0];
  const send = (...messages: Uint8Array[]) =>
    client.execProtocolStream(Buffer.concat([...closings.splice(0), ...messages, serialize.sync()]), {
      syncToFs: false,
    });

  async function prepare(text: string): Promise<Statement> {
    const name = `s${prepared++}`;
    const description = await send(serialize.parse({ name, text }), serialize.describe({ type: "S", name }));
    statements.set(text, { name, description });
    return { name, description };
  }

  const query = (...[text, params, options]: Query) =>
    client.runExclusive(async () => {
      if (!client.ready) throw new Error("PGlite is closed");
      const { name, description } = statements.get(text) ?? (await prepare(text));
      const types = parse.parseDescribeStatementResults(description);
      const values = params.map((value, at) =>
        value == null ? null : (client.serializers[types[at] ?? 0] ?? String)(value),
      );
      const replies = await send(serialize.bind({ statement: name, values }), serialize.execute({}));
      const [result] = parse.parseResults(description.concat(replies), client.parsers, options);
      if (/^(CREATE|ALTER|DROP|DO)/.test(result?.command ?? "")) {
        schemaChanges++;
        statements.clear();
      }
      return result;
    });

  return {
    query: (...args: Query) => client._runExclusiveTransaction(() => query(...args)),
    transaction: (work: (transaction: unknown) => Promise<unknown>) =>
      client.transaction((transaction) => {
        const before = schemaChanges;
        // What is prepared on a changed schema would outlive a rollback.
        const mayPrepare = () => !transaction.closed && schemaChanges === before;
        return work({ query: (...args: Query) => (mayPrepare() ? query(...args) : transaction.query(...args)) });
      }),
  } as PGlite;
}
