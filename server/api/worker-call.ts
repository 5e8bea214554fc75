import type { IncomingMessage, ServerResponse } from "node:http";
import { callTRPCProcedure, getTRPCErrorFromUnknown, getTRPCErrorShape, TRPCError } from "@trpc/server";
import { getHTTPStatusCodeFromError } from "@trpc/server/http";
import { messageOf, Refusal } from "../lib/errors";
import { readText, sendJson } from "./http/bodies";
import { appRouter } from "./routers";
import { type Context, maxBodyMib } from "./routers/trpc";
import { workerReports } from "./routers/worker-reports";

const PATHS = new Set(Object.keys(workerReports).map((name) => `instances.${name}`));

export const isWorkerCall = ({ method, headers }: IncomingMessage, path: string, { search }: URL) =>
  method === "POST" && headers.authorization !== undefined && search === "" && PATHS.has(path);

async function readInput(request: IncomingMessage, path: string): Promise<unknown> {
  try {
    const text = await readText(request, maxBodyMib(path) * 2 ** 20);
    return text ? JSON.parse(text) : undefined;
  } catch (error) {
    throw new TRPCError({ code: error instanceof Refusal ? error.code : "BAD_REQUEST", message: messageOf(error) });
  }
}

/** Answers as tRPC's adapter does. That turns each call into a web request and a stream, which cost more than a report. */
export async function answerWorkerCall(ctx: Context, request: IncomingMessage, response: ServerResponse, path: string) {
  const call = { ctx, path, type: "mutation" } as const;
  let input: Promise<unknown> | undefined;
  // The body is read only once its sender is let in.
  const getRawInput = () => (input ??= readInput(request, path));
  try {
    const data = await callTRPCProcedure({ ...call, router: appRouter, getRawInput, signal: undefined, batchIndex: 0 });
    sendJson(response, 200, { result: { data } });
  } catch (cause) {
    const error = getTRPCErrorFromUnknown(cause);
    const shape = getTRPCErrorShape({ ...call, config: appRouter._def._config, error, input: undefined });
    sendJson(response, getHTTPStatusCodeFromError(error), { error: shape });
  }
}
