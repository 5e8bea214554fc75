import { statSync, writeFileSync } from "node:fs";
import { messageOf, SetupError } from "../lib/errors";
import { MASK } from "../lib/redact";
import { parseJson } from "../lib/text";

const MOST_EXCHANGES = 1_000;
const LONGEST_TEXT = 2_000;
/** Vast echoes secrets in these. A log's address lets anyone read it. */
const SECRET_FIELD = /key|token|secret|password|login|env$|onstart|args|result_url|label_counts/i;
const USER_FIELDS_KEPT = ["credit", "balance", "success", "error", "msg"];
const STRANGER_FIELDS_KEPT = ["id", "actual_status", "intended_status", "cur_state"];

type Row = Record<string, unknown>;
const isRow = (value: unknown): value is Row => typeof value === "object" && value !== null && !Array.isArray(value);

/** Keeps each exchange with Vast in `file`, which is whole JSON at every moment. No header of ours is kept. */
export function startRecording(file: string, redact: (text: string) => string) {
  const exchanges: Row[] = [];
  let ownLabel: unknown;
  let outcome: unknown;
  let leftOut = 0;

  /** Field names stay, since a changed shape is what a report is for. */
  function scrub(value: unknown, isKept: (field: string) => boolean = () => true): unknown {
    if (typeof value === "string") return redact(value).slice(0, LONGEST_TEXT);
    if (Array.isArray(value)) return value.map((item) => scrub(item, isKept));
    if (!isRow(value)) return value;
    const entries = Object.entries(value).map(([field, inner]) => {
      if (inner !== null && (SECRET_FIELD.test(field) || !isKept(field))) return [field, MASK];
      return [field, field === "instances" ? scrubInstances(inner) : scrub(inner)];
    });
    return Object.fromEntries(entries);
  }

  /** The account's other rentals may hold secrets that we do not know, in any field. */
  function scrubInstances(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(scrubInstances);
    const isOwn = isRow(value) && ownLabel !== undefined && value.label === ownLabel;
    return scrub(value, (field) => isOwn || STRANGER_FIELDS_KEPT.includes(field));
  }

  const write = () =>
    writeFileSync(file, `${JSON.stringify({ outcome, leftOut, exchanges }, null, 2)}\n`, { mode: 0o600 });
  let failure: string | null = null;
  /** A full disk must not keep a destroy from being sent. */
  function save() {
    try {
      write();
      failure = null;
    } catch (error) {
      failure = messageOf(error);
    }
  }

  try {
    if (statSync(file, { throwIfNoEntry: false })?.size) throw new Error("it exists already");
    write();
  } catch (error) {
    throw new SetupError(`Cannot record to ${file}: ${messageOf(error)}`);
  }

  const recordingFetch: typeof fetch = async (input, init) => {
    const { pathname, search } = new URL(String(input));
    const request = parseJson(String(init?.body));
    if (isRow(request)) ownLabel = request.label ?? ownLabel;
    const exchange: Row = {
      at: new Date().toISOString(),
      method: init?.method,
      path: pathname + search,
      request: scrub(request),
    };
    const began = performance.now();
    try {
      const response = await fetch(input, init);
      const text = await response
        .clone()
        .text()
        .catch(() => "");
      const isKept = (field: string) => !pathname.includes("/users/") || USER_FIELDS_KEPT.includes(field);
      const limits = [...response.headers].filter(([name]) => /^(retry-after|x-ratelimit-)/.test(name));
      // Broken JSON cannot be scrubbed field by field.
      const reply = parseJson(text) ?? (text.includes('":') ? `${text.length} characters of broken JSON` : text);
      Object.assign(exchange, {
        status: response.status,
        headers: Object.fromEntries(limits),
        reply: scrub(reply, isKept),
      });
      return response;
    } catch (error) {
      exchange.error = redact(messageOf(error));
      throw error;
    } finally {
      if (exchanges.length < MOST_EXCHANGES) exchanges.push({ ...exchange, ms: Math.round(performance.now() - began) });
      else leftOut += 1;
      save();
    }
  };

  return {
    fetch: recordingFetch,
    /** Returns why the file is not up to date, or null. */
    finish(report: unknown): string | null {
      outcome = scrub(report);
      save();
      return failure;
    },
  };
}
