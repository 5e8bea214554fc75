import type { ReactNode } from "react";
import { ErrorState } from "./error-state";
import { SkeletonRows } from "./skeleton";

type QueryStateProps<Data> = {
  query: { data: Data | undefined; error: { message: string } | null; refetch: () => unknown };
  skeleton?: ReactNode;
  children: (data: Data) => ReactNode;
};

/** A query's loading and error states. Data that has loaded stays on screen when a later refresh fails. */
export function QueryState<Data>({ query, skeleton = <SkeletonRows />, children }: QueryStateProps<Data>) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <ErrorState error={query.error} onRetry={query.refetch} />;
  return skeleton;
}
