// The floor under the manager's figures: the same calls and sockets, with no token, no database and no rule.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "socket.io";
import { REST_SECONDS } from "../server/core/fleet/rests";

const REPLY = JSON.stringify({
  result: { data: { state: "running", restSeconds: REST_SECONDS, rested: true, logsStored: true } },
});

const server = createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const { rest, bootId } = JSON.parse(body);
    const instanceId = Number(request.headers.authorization?.split(" ")[1]);
    if (bootId) io.emit("events", [{ type: "transition", instanceId }]);
    if (rest) setTimeout(() => response.end(REPLY), 1000 * REST_SECONDS);
    else response.end(REPLY);
  });
});
const io = new Server(server);
io.on("connection", (socket) => socket.on("fleet:watch", () => socket.emit("fleet:snapshot")));
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
