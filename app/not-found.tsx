"use client";
import { Compass } from "lucide-react";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";

export default function NotFound() {
  return (
    <>
      <PageHeader title="Not found" />
      <Card>
        <EmptyState
          icon={Compass}
          title="There is no page at this address"
          action={<ButtonLink href="/">Go to the fleet</ButtonLink>}
        />
      </Card>
    </>
  );
}
