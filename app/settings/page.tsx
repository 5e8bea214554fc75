"use client";
import { useQuery } from "@tanstack/react-query";
import { useRefreshOn } from "@/app/_lib/events";
import { trpc } from "@/app/_lib/trpc";
import { WholeFleetOnly } from "@/app/_shell/whole-fleet-only";
import { PageHeader } from "@/app/ui/page-header";
import { QueryState } from "@/app/ui/query-state";
import { AlertsSection } from "./_components/alerts/alerts-section";
import { FleetFileSection } from "./_components/fleet-file-section";
import { SettingsForm } from "./_components/settings-form";

export default function SettingsPage() {
  return (
    <WholeFleetOnly title="Settings">
      <Settings />
    </WholeFleetOnly>
  );
}

function Settings() {
  const settings = useQuery(trpc.settings.get.queryOptions());
  useRefreshOn(["settings"], trpc.settings.get.queryFilter());
  return (
    <div className="mx-auto flex w-full max-w-4xl flex-col gap-3 md:gap-4">
      <PageHeader title="Settings" />
      <QueryState query={settings}>{(stored) => <SettingsForm stored={stored} />}</QueryState>
      <AlertsSection />
      <FleetFileSection />
    </div>
  );
}
