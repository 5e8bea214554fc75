import { createTRPCUntypedClient, httpLink } from "@trpc/client";
import { io } from "socket.io-client";

/** Calls procedures over HTTP, by name. A refusal rejects with `{code, message}`. */
export function apiClient(urlOf, token) {
  async function call(kind, path, input) {
    const url = `${typeof urlOf === "function" ? urlOf() : urlOf}/api/trpc`;
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    try {
      return await createTRPCUntypedClient({ links: [httpLink({ url, headers })] })[kind](path, input);
    } catch (error) {
      throw Object.assign(new Error(error.message), { code: error.data?.code });
    }
  }
  return {
    query: (path, input) => call("query", path, input),
    mutate: (path, input = {}) => call("mutation", path, input),
  };
}

/** A socket that keeps what it is sent: `events` flattened, and everything by name in `received(name)`. */
export async function connectDashboard(url, auth, options = {}) {
  const socket = io(url, { auth, transports: ["websocket"], reconnection: false, forceNew: true, ...options });
  const messages = [];
  const events = [];
  socket.onAny((name, payload) => {
    messages.push({ name, payload });
    if (name === "events") events.push(...payload);
  });
  await new Promise((resolve, reject) => socket.once("connect", resolve).once("connect_error", reject)).catch(
    (error) => {
      socket.close();
      throw error;
    },
  );
  const received = (name) => messages.filter((message) => message.name === name).map(({ payload }) => payload);
  return { socket, events, received };
}
