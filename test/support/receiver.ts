import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** A local stand-in for a chat service. Set `reply` to `{status, headers, body}`, "drop" or "hang". */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const { reply } = receiver;
    const post = { path: request.url, headers: request.headers, body: await text(request) };
    receiver.tried.push(post);
    if (reply === "hang") return;
    if (reply === "drop") return response.destroy();
    if (reply.status < 300) receiver.taken.push(post);
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}/hooks/T0123/a-private-path`,
    reply: { status: 200 },
    tried: [],
    taken: [],
    /** What a generic webhook has taken, across posts. */
    alerts: () => receiver.taken.flatMap(({ body }) => JSON.parse(body).alerts),
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}
