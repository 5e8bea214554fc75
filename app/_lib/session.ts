import { useQuery } from "@tanstack/react-query";
import { trpc } from "./trpc";

/**
 * `canOperate` is false for viewers. `isLimited` says that the token is for some workloads only, and `seesAll` that it
 * is not. Each is false until the session is known. The server checks again either way.
 */
export function useSession() {
  const { data: session, isPending } = useQuery(trpc.auth.session.queryOptions(undefined, { staleTime: Infinity }));
  const canOperate = session?.role === "operator";
  const isLimited = Boolean(session?.workloads);
  const seesAll = !isPending && !isLimited;
  return { session, canOperate, isLimited, seesAll, canOperateAll: canOperate && seesAll };
}
