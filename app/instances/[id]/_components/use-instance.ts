import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useRefreshOn } from "@/app/_lib/events";
import { useLive } from "@/app/_lib/live";
import { trpc } from "@/app/_lib/trpc";

/** The stored details, under the live row. An instance killed over a day ago has only the former. */
export function useInstance(id: number) {
  const { data, dataUpdatedAt, error, refetch } = useQuery(trpc.instances.get.queryOptions({ id }));
  const live = useLive(({ instances }) => instances?.find((instance) => instance.id === id));
  useRefreshOn((event) => "instanceId" in event && event.instanceId === id, trpc.instances.get.queryFilter({ id }));

  // Vast's message and ports make no event. They change with its status, and at any sweep while the image loads.
  const sweptAt = useLive(({ status }) => (live?.state === "loading" ? status?.inventory.sweptAt : null));
  const vastView = [
    live?.vastStatus,
    live?.warning,
    live?.ssh?.port,
    sweptAt,
    live?.billedDph,
    JSON.stringify(live?.limits),
  ].join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of vastView is the trigger
  useEffect(() => void refetch({ cancelRefetch: false }), [vastView, refetch]);

  const isNearLimit = useLive(({ status }) => status?.conditions.some(({ key }) => key === `limit_near:${id}`));
  return { data: data && { ...data, ...live, isNearLimit, readAt: dataUpdatedAt }, error, refetch };
}

export type LiveInstance = NonNullable<ReturnType<typeof useInstance>["data"]>;
