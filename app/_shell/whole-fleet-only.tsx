"use client";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "@/app/_lib/session";
import { ButtonLink } from "@/app/ui/button";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { SkeletonRows } from "@/app/ui/skeleton";

/** Stands in for a page that a limited token has reached by its address. */
export function WholeFleetOnly({ title, children }: { title: string; children: ReactNode }) {
  const { seesAll, isLimited } = useSession();
  if (seesAll) return children;
  if (!isLimited) return <SkeletonRows rows={8} />;
  return (
    <>
      <PageHeader title={title} />
      <EmptyState
        icon={Lock}
        title="This page is about the whole fleet"
        action={<ButtonLink href="/workloads">Your workloads</ButtonLink>}
      >
        Your token is limited to some workloads.
      </EmptyState>
    </>
  );
}
