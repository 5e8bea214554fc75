import { EventEmitter } from "node:events";
import {
  Mutex,
  messages,
  parse,
  protocol,
  type QueryOptions,
  type Results,
  TransactionAbortedError,
  types,
} from "@electric-sql/pglite";
import { LRUCache } from "lru-cache";
import { MINUTE } from "../../lib/clock";
import { only } from "./database";
import { type Backend, joined } from "./pglite-backend";

const { serialize } = protocol;
const KEPT_CHARACTERS = 1_000_000;
type Replies = Parameters<typeof parse.parseResults>[0];
type Statement = { name: string; description: Replies };
type Query = [text: string, params: unknown[], options?: QueryOptions];
/** Wrapped, so that a lock is held until a request is sent, and not until it is answered. */
type Sent<Answer> = { answer: Promise<Answer> };

/** What drizzle needs of a PGlite, over any backend, with each statement prepared once. */
export async function connect(backend: Backend) {
  // The one session belongs to a transaction from its first statement to its last. Other statements follow each other
  // without waiting for replies.
  const session = new Mutex();
  const notifications = new EventEmitter().setMaxListeners(0);
  const parsers = { ...types.parsers };
  const serializers = { ...types.serializers };
  const closings: Uint8Array[] = [];
  const statements = new LRUCache<string, Statement>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: (_, text) => Math.min(text.length + 1_000, KEPT_CHARACTERS),
    // No autovacuum runs here, to discard a plan that its table has outgrown.
    ttl: MINUTE,
    dispose: ({ name }) => closings.push(serialize.close({ type: "S", name })),
  });
  let [prepared, schemaChanges, isClosed] = [0, 0, false];

  async function send(...requests: Uint8Array[]): Promise<Replies> {
    if (isClosed) throw new Error("The database is closed");
    const bytes = await backend.exchange(joined([...closings.splice(0), ...requests, serialize.sync()]));
    const replies: Replies = [];
    new protocol.Parser().parse(bytes.buffer, (reply) => {
      if (reply instanceof messages.NotificationResponseMessage) {
        queueMicrotask(() => notifications.emit(reply.channel, reply.payload));
      } else replies.push(reply);
    });
    const error = replies.find((reply) => reply instanceof messages.DatabaseError);
    if (error) throw error;
    return replies;
  }

  async function prepare(text: string, keep: boolean): Promise<Statement> {
    const name = keep ? `s${prepared++}` : "";
    const description = await send(serialize.parse({ name, text }), serialize.describe({ type: "S", name }));
    if (keep) statements.set(text, { name, description });
    return { name, description };
  }

  async function start([text, params, options]: Query, keep = true): Promise<Sent<Results>> {
    const { name, description } = statements.get(text) ?? (await prepare(text, keep));
    const oids = parse.parseDescribeStatementResults(description);
    const values = params.map((value, at) => (value == null ? null : (serializers[oids[at] ?? 0] ?? String)(value)));
    const answer = send(serialize.bind({ statement: name, values }), serialize.execute({})).then((replies) => {
      const result = only(parse.parseResults(description.concat(replies), parsers, options));
      if (/^(CREATE|ALTER|DROP|DO)/.test(result.command ?? "")) {
        schemaChanges++;
        statements.clear();
      }
      return result;
    });
    return { answer };
  }

  const inTurn = async <Answer>(lock: Mutex, sending: () => Sent<Answer> | Promise<Sent<Answer>>) =>
    (await lock.runExclusive(sending)).answer;
  const command = (text: string) => ({
    answer: send(serialize.query(text)).then((replies) => only(parse.parseResults(replies, parsers))),
  });
  const exec = (text: string) => inTurn(session, () => command(text));

  const transaction = <Result>(work: (inside: unknown) => Promise<Result>) =>
    inTurn(session, async () => {
      const order = new Mutex();
      const before = schemaChanges;
      let isOver = false;
      async function query(...args: Query) {
        if (isOver) throw new Error("The transaction is over");
        // What is prepared on a changed schema would outlive a rollback.
        return inTurn(order, () => start(args, schemaChanges === before));
      }
      function end(text: string) {
        isOver = true;
        return order.runExclusive(() => command(text));
      }

      try {
        const [, result] = await Promise.all([command("begin").answer, work({ query })]);
        const { answer } = await end("commit");
        // After a failed statement that `work` ignored, PostgreSQL answers a commit by rolling back.
        return {
          answer: answer.then((ended) =>
            ended.command === "COMMIT" ? result : Promise.reject(new TransactionAbortedError()),
          ),
        };
      } catch (error) {
        return { answer: (await end("rollback")).answer.then(() => Promise.reject(error)) };
      }
    });

  const arrays = await exec("select oid, typarray from pg_type where typarray > 0");
  for (const { oid, typarray } of arrays.rows as { oid: number; typarray: number }[]) {
    serializers[typarray] = (list) => types.arraySerializer(list, serializers[oid], typarray);
    parsers[typarray] = (text) => types.arrayParser(text, parsers[oid] ?? String, typarray);
  }

  return {
    query: (...args: Query) => inTurn(session, () => start(args)),
    exec,
    transaction,
    /** Gives the function that stops listening. */
    async listen(channel: string, onNotify: (payload: string) => void) {
      notifications.on(channel, onNotify);
      await exec(`listen "${channel}"`);
      return () => void notifications.off(channel, onNotify);
    },
    /** Passes a transaction that is open, but not a statement that is running. */
    ping: async () => void (await send()),
    close: () =>
      session.runExclusive(() => {
        isClosed = true;
        return backend.close();
      }),
  };
}
