import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** A TCP relay in front of the test database, which can fail as a network or a restarting server does. */
export async function linkTo(databaseUrl) {
  const target = new URL(databaseUrl);
  const sockets = new Set();
  let mode = "up";

  const server = createServer((client) => {
    if (mode === "down") return client.destroy();
    const upstream = connect(Number(target.port), target.hostname);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on("data", (data) => mode === "up" && to.write(data));
      from.on("error", () => {});
      from.on("close", () => mode !== "silent" && to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function become(next) {
    mode = next;
    if (next === "silent") return;
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  onTestFinished(() => {
    become("down");
    server.close();
  });

  const url = new URL(databaseUrl);
  url.host = `127.0.0.1:${server.address().port}`;
  return {
    url: url.href,
    /** Drops every connection, and refuses new ones. */
    cut: () => become("down"),
    /** Keeps connections open but carries nothing, so that neither end is told. */
    silence: () => become("silent"),
    restore: () => become("up"),
  };
}
