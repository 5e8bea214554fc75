"use client";
import { useWorkloads } from "@/app/_lib/units";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { Allowance } from "./_components/allowance";
import { Market } from "./_components/market";

export default function OffersPage() {
  const workloads = useWorkloads();
  return (
    <>
      <PageHeader title="Offers" actions={<Allowance />} />
      <QueryState query={workloads}>{(data) => <Market workloads={data.workloads} />}</QueryState>
    </>
  );
}
