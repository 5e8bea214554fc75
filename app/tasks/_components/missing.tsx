import { SearchX } from "lucide-react";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";

export function Missing({ what }: { what: "batch" | "task" }) {
  return (
    <>
      <PageHeader title="Tasks" />
      <Card>
        <EmptyState
          icon={SearchX}
          title={`No ${what} has this number`}
          action={<ButtonLink href="/tasks">All batches</ButtonLink>}
        >
          A batch that has ended is kept for the retention period set under Settings.
        </EmptyState>
      </Card>
    </>
  );
}
