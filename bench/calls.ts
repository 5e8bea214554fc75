import { Agent, request } from "node:http";

export interface Worker {
  id: number;
  vastId: number;
  token: string;
  /** Of the replica that it calls. */
  url: string;
}

/** With `agent: false` the call has a connection of its own, as with curl. fetch would cost as much CPU as the server. */
export function sendReport(
  { url, token }: Pick<Worker, "url" | "token">,
  name: string,
  input: object,
  via: { agent: Agent | false; signal?: AbortSignal },
) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return new Promise<string>((resolve, reject) => {
    request(`${url}/api/trpc/instances.${name}`, { method: "POST", headers, ...via }, (response) => {
      let body = "";
      response.on("error", reject).on("data", (chunk) => (body += chunk));
      response.on("end", () => {
        if (response.statusCode === 200) resolve(body);
        else reject(new Error(`${name} answered ${response.statusCode}: ${body}`));
      });
    })
      .on("error", reject)
      .end(JSON.stringify(input));
  });
}

const agent = new Agent({ keepAlive: true });

/** For measures of throughput, on a connection that is kept. */
export const report = (worker: Worker, name: string, input: object = {}) => sendReport(worker, name, input, { agent });

/** One boot's reports, each of which changes the instance's state. */
export const bootReports = (bootId: string): [name: string, input: object][] => [
  ["register", { bootId }],
  ["paramsDone", {}],
  ["benchDone", { rate: 50 }],
  ["running", {}],
];
