import { useQuery } from "@tanstack/react-query";
import { trpc } from "./trpc";

/** `canOperate` is false for viewers, and until the session is known. The server checks again either way. */
export function useSession() {
  const { data: session } = useQuery(trpc.auth.session.queryOptions(undefined, { staleTime: Infinity }));
  return { session, canOperate: session?.role === "operator" };
}
