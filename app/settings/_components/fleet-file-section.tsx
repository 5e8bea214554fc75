"use client";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useSession } from "@/app/_lib/session";
import { api } from "@/app/_lib/trpc";
import { Button } from "@/app/ui/button";
import { CopyField } from "@/app/ui/copy-field";
import { Section } from "@/app/ui/section";

async function download() {
  const { text } = await api.fleet.export.query({ url: location.origin });
  const href = `data:application/yaml;charset=utf-8,${encodeURIComponent(text)}`;
  Object.assign(document.createElement("a"), { href, download: "fleet.yaml" }).click();
}

export function FleetFileSection() {
  const { canOperate } = useSession();
  const exporting = useMutation({ mutationFn: download });
  if (!canOperate) return null;
  const command = (verb: string) => `vast-manager ${verb} fleet.yaml --url ${location.origin}`;

  return (
    <Section
      title="Fleet file"
      description="Workloads, autopilots, settings and alert channels in one YAML file, without their secrets."
      actions={
        <Button size="sm" icon={Download} loading={exporting.isPending} onClick={() => exporting.mutate()}>
          Download
        </Button>
      }
    >
      <div className="flex flex-col gap-3">
        <CopyField label="See what an edited file would change" text={command("diff")} />
        <CopyField label="Apply it, after a look at the plan" text={command("apply")} />
        <p className="text-muted text-xs">
          Both take an operator's token from <code>VAST_MANAGER_TOKEN</code>.
        </p>
      </div>
    </Section>
  );
}
