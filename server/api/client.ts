import { createTRPCClient, httpLink, type TRPCClient, TRPCClientError } from "@trpc/client";
import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import type { AppRouter } from "./routers";

// The package exports this file as vast-manager/client, so it takes nothing but types from the server.

export type { AppRouter };
export type Client = TRPCClient<AppRouter>;
export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;
export type ClientError = TRPCClientError<AppRouter>;

export interface ClientOptions {
  /** The manager's address, such as https://fleet.example.com. */
  url: string;
  token?: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export function createClient({ url, token, fetch: send = fetch }: ClientOptions): Client {
  return createTRPCClient<AppRouter>({
    links: [
      httpLink({
        url: `${url.trim().replace(/\/+$/, "")}/api/trpc`,
        headers: token ? { authorization: `Bearer ${token.trim()}` } : {},
        fetch: (address, init) => send(String(address), init as RequestInit),
      }),
    ],
  });
}

/** If the manager refused the call, `data.code` says why. Without `data`, no answer came. */
export function isClientError(error: unknown): error is ClientError {
  return error instanceof TRPCClientError;
}
