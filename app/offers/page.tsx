"use client";
import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Allowance } from "./_components/allowance";
import { Market } from "./_components/market";

export default function OffersPage() {
  const workloads = useQuery(trpc.workloads.list.queryOptions());
  useRefreshOn(["workload"], trpc.workloads.list.queryFilter());
  return (
    <>
      <PageHeader title="Offers" actions={<Allowance />} />
      <QueryState query={workloads}>{(data) => <Market workloads={data.workloads} />}</QueryState>
    </>
  );
}
