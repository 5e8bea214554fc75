import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { createTRPCClient, httpLink, isTRPCClientError } from "@trpc/client";
import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import { createTRPCOptionsProxy } from "@trpc/tanstack-react-query";
import { toast } from "sonner";
import type { AppRouter } from "@/server/api/routers";
import { call } from "./call";

export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;
export type Workload = Outputs["workloads"]["list"]["workloads"][number];

declare module "@tanstack/react-query" {
  interface Register {
    /** `inlineError` is for a form that shows the mutation's error itself, in place of the toast. */
    mutationMeta: { inlineError?: boolean };
  }
}

/** The tRPC code, such as "NOT_FOUND". Undefined when the manager did not answer. */
export const errorCode = (error: unknown) => (isTRPCClientError<AppRouter>(error) ? error.data?.code : undefined);

export function goToSignIn() {
  if (location.pathname === "/sign-in") return;
  location.replace(`/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`);
}

/** Mutations whose form has closed, and so can show no error. */
const unwatched = new WeakSet<object>();

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Events say when data has changed, so nothing is fetched on focus or on a timer.
      refetchOnWindowFocus: false,
      networkMode: "always",
      retry: (failures, error) => failures < 1 && !errorCode(error),
    },
    // By default an offline mutation waits and is sent later, when a kill or a rental may no longer be wanted.
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error) {
      if (errorCode(error) === "UNAUTHORIZED") goToSignIn();
    },
  }),
  mutationCache: new MutationCache({
    onError(error, _input, _result, mutation) {
      if (errorCode(error) === "UNAUTHORIZED") goToSignIn();
      else if (!mutation.meta?.inlineError || unwatched.has(mutation)) toast.error(error.message);
    },
  }),
});

queryClient.getMutationCache().subscribe((event) => event.type === "observerRemoved" && unwatched.add(event.mutation));

export const API_URL = "/api/trpc";

/** Plain calls, with no cache and no toast: `await api.instances.kill.mutate({ id })`. */
export const api = createTRPCClient<AppRouter>({
  links: [
    // Unbatched, so that a search waiting on Vast holds up no other query.
    httpLink({ url: API_URL, fetch: call }),
  ],
});

/** `useQuery(trpc.settings.get.queryOptions())`, `useMutation(trpc.hosts.ban.mutationOptions())`. */
export const trpc = createTRPCOptionsProxy<AppRouter>({ client: api, queryClient });
