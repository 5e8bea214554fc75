import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { toast } from "sonner";
import { useRefreshOn } from "@/app/_lib/events";
import { useSession } from "@/app/_lib/session";
import { type Outputs, trpc } from "@/app/_lib/trpc";
import { useClock } from "@/app/_lib/use-now";

export type Ban = Outputs["hosts"]["bans"]["bans"][number];

/** The bans in force. No event marks an expiry, so the clock is watched for it. */
export function useBans() {
  const query = useQuery(trpc.hosts.bans.queryOptions(undefined, { enabled: useSession().seesAll }));
  useRefreshOn(["host"], trpc.hosts.bans.queryFilter());
  const bans = query.data?.bans;
  const expired = useClock(
    (now) => bans?.filter(({ expiresAt }) => expiresAt && Date.parse(expiresAt) < now - 1000).length ?? 0,
  );
  const { refetch } = query;
  useEffect(() => {
    if (expired > 0) void refetch();
  }, [expired, refetch]);
  return query;
}

export function useUnban() {
  const { mutate } = useMutation(
    trpc.hosts.unban.mutationOptions({ onSuccess: ({ machineId }) => toast.success(`Machine ${machineId} unbanned`) }),
  );
  return (machineId: number) => mutate({ machineId });
}
