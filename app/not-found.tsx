"use client";
import { Compass } from "lucide-react";
import { ButtonLink } from "@/app/_components/button";
import { Card } from "@/app/_components/card";
import { EmptyState } from "@/app/_components/empty-state";
import { PageHeader } from "@/app/_components/page-header";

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
