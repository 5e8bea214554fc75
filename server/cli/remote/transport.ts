import { SECOND } from "../../lib/clock";
import { isLoopback } from "../../lib/config";
import { messageOf } from "../../lib/errors";
import { parseJson, spanInWords } from "../../lib/text";
import { CommandFailure, Unreachable } from "./failures";

const PATIENCE_MS = 15 * SECOND;
/** These wait for Vast, or carry much. */
const SLOW_CALL =
  /\/(offers\.\w+|deploy\.create|runs\.start|tasks\.submit|fleet\.(plan|applyPlan)|logs\.fetch\w+|instances\.(start|attach\w+))(\?|$)/;
const SLOW_PATIENCE_MS = 90 * SECOND;

const MAY_HAVE_ARRIVED = " The order may have been carried out all the same.";

/** An address as it was typed or pasted. With no scheme it is https, unless it is this machine's. */
export function managerAddress(typed: string): string {
  const hasScheme = /^[a-z][\w+.-]*:\/\//i.test(typed);
  const scheme = isLoopback(URL.parse(`http://${typed}`)?.hostname ?? "") ? "http" : "https";
  const url = URL.parse(hasScheme ? typed : `${scheme}://${typed}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new CommandFailure("The manager's URL must look like https://fleet.example.com, with no user or password");
  }
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/api\/trpc$/, "");
}

/** Sends one tRPC call. Whatever is not a manager's answer becomes an `Unreachable` that says what came instead. */
export async function callManager(
  name: string,
  url: string,
  init: RequestInit,
  patienceMs?: number,
): Promise<Response> {
  const ms = patienceMs ?? (SLOW_CALL.test(url) ? SLOW_PATIENCE_MS : PATIENCE_MS);
  const timeout = AbortSignal.timeout(ms);
  const signal = init.signal ? AbortSignal.any([init.signal, timeout]) : timeout;
  let response: Response;
  let text: string;
  try {
    // A redirect could take the token, or a file's secrets, somewhere else.
    response = await fetch(url, { ...init, signal, redirect: "manual" });
    text = await response.text();
  } catch (error) {
    const cause = timeout.aborted ? `it gave no answer in ${spanInWords(ms)}` : messageOf(error);
    const reason = /SSL routines/.test(cause) ? "it does not speak TLS. Write http:// if it serves plain HTTP" : cause;
    const mayHaveArrived = init.method === "POST" && (timeout.aborted || /closed|ECONNRESET/.test(cause));
    const doubt = mayHaveArrived ? MAY_HAVE_ARRIVED : "";
    throw new Unreachable(`The manager at ${name} cannot be reached: ${reason}.${doubt}`);
  }
  const body = parseJson(text) as { result?: unknown; error?: string | { data?: unknown } } | null | undefined;
  if (body?.result || (typeof body?.error === "object" && body.error?.data)) return Response.json(body);
  if (typeof body?.error === "string") throw new Unreachable(`${name} answered: ${body.error.slice(0, 200)}`);
  const location = response.headers.get("location");
  const instead = location
    ? `redirects to ${location.split("?")[0]}`
    : `answered with HTTP ${response.status}${/^\s*</.test(text) ? " and an HTML page" : ""}`;
  throw new Unreachable(
    `${name} ${instead}, and not as a manager does. Check the URL, and any proxy in between.${init.method === "POST" && response.status >= 500 ? MAY_HAVE_ARRIVED : ""}`,
  );
}
