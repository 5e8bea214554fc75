"use client";
import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { AlertsSection } from "./_components/alerts/alerts-section";
import { SettingsForm } from "./_components/settings-form";

export default function SettingsPage() {
  const settings = useQuery(trpc.settings.get.queryOptions());
  useRefreshOn(["settings"], trpc.settings.get.queryFilter());
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-3 md:gap-4">
      <PageHeader title="Settings" />
      <QueryState query={settings}>{(stored) => <SettingsForm stored={stored} />}</QueryState>
      <AlertsSection />
    </div>
  );
}
