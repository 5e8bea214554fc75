"use client";
import { Card } from "@/app/ui/card";
import { ErrorState } from "@/app/ui/error-state";
import { PageHeader } from "@/app/ui/page-header";

export default function ErrorPage({ error }: { error: Error }) {
  return (
    <>
      <PageHeader
        title="Something went wrong"
        description="The fault is in this page; the manager keeps running the fleet."
      />
      <Card>
        {/* A full reload also cures the commonest cause: a tab left open across an upgrade. */}
        <ErrorState title="This page could not be shown" error={error} onRetry={() => location.reload()} />
      </Card>
    </>
  );
}
