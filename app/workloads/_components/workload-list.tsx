import { Boxes, History, Pencil, Plus, Store } from "lucide-react";
import Link from "next/link";
import { formatCostPerUnit, formatDph, formatMoney, formatNumber, formatRate, NONE } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { offersPath, revisionsPath, workloadPath } from "@/app/_lib/paths";
import { useSession } from "@/app/_lib/session";
import type { Workload } from "@/app/_lib/trpc";
import { ButtonLink } from "@/app/ui/button";
import { Card } from "@/app/ui/card";
import { EmptyState } from "@/app/ui/empty-state";
import { PageHeader } from "@/app/ui/page-header";
import { Section } from "@/app/ui/section";
import { summarize } from "@/server/core/fleet/summary";
import { PausedNotice } from "./paused-notice";
import { RolloutNotice } from "./rollout-notice";
import { SpentSoFar } from "./spent-so-far";
import { STARTERS } from "./starters";

export function WorkloadList({ workloads }: { workloads: Workload[] }) {
  const { canOperate, canOperateAll } = useSession();
  return (
    <>
      <PageHeader title="Workloads" />
      {workloads.length === 0 && (
        <Card>
          <EmptyState icon={Boxes} title="No workload yet">
            A workload names the image to run, the machines that suit it and the rate that they must reach.
          </EmptyState>
        </Card>
      )}
      {workloads.map((workload) => (
        <WorkloadCard key={workload.name} workload={workload} canOperate={canOperate} />
      ))}
      {canOperateAll && (
        <section aria-labelledby="new-workload" className="mt-2">
          <h2 id="new-workload" className="mb-2 font-semibold">
            New workload
          </h2>
          <div className="grid gap-3 sm:grid-cols-2">
            {STARTERS.map(({ key, title, description }) => (
              <Link
                key={key}
                href={`/workloads?new=${key}`}
                prefetch={false}
                className="flex gap-2.5 rounded-lg border border-line-strong border-dashed p-4 hover:bg-surface"
              >
                <Plus className="mt-0.5 text-muted" />
                <span>
                  <span className="block font-medium">{title}</span>
                  <span className="text-muted text-xs normal-nums">{description}</span>
                </span>
              </Link>
            ))}
          </div>
        </section>
      )}
    </>
  );
}

function gateText({ minRate, maxCostPerUnit, unit }: Workload): string {
  if (minRate !== null) return formatRate(minRate, unit);
  return maxCostPerUnit === null ? "None" : `${formatCostPerUnit(maxCostPerUnit)} a unit`;
}

function WorkloadCard({ workload, canOperate }: { workload: Workload; canOperate: boolean }) {
  const { name, image, filter, unit, bid, diskGb, revision } = workload;
  const instances = useInstances()?.filter((instance) => instance.workload === name);
  const fleet = instances && summarize(instances);
  const facts = [
    ["Running", fleet ? `${fleet.counts.running} of ${instances.length - fleet.counts.killed}` : NONE],
    ["Rate", formatRate(fleet?.rate, unit)],
    ["Spend", formatDph(fleet?.dphTotal, 2)],
    ["Benchmark gate", gateText(workload)],
    ["Pricing", bid === null ? "On demand" : `Bid ${formatDph(bid)}`],
    ["Disk", `${formatNumber(diskGb)} GB`],
  ];
  return (
    <Section
      title={name}
      description={<span className="wrap-anywhere">{`${image} · revision ${revision}`}</span>}
      actions={
        <>
          <ButtonLink size="sm" href={offersPath(name)} prefetch={false} icon={Store}>
            Offers
          </ButtonLink>
          <ButtonLink size="sm" href={revisionsPath(name)} prefetch={false} icon={History}>
            Revisions
          </ButtonLink>
          <ButtonLink size="sm" href={workloadPath(name)} prefetch={false} icon={canOperate ? Pencil : undefined}>
            {canOperate ? "Edit" : "View"}
          </ButtonLink>
        </>
      }
    >
      <div className="flex flex-col gap-3">
        <PausedNotice workload={workload} />
        <RolloutNotice workload={workload} />
        <dl className="grid grid-cols-2 gap-3 sm:grid-cols-3 lg:grid-cols-6">
          {facts.map(([label, value]) => (
            <div key={label} className="wrap-anywhere">
              <dt className="text-muted text-xs">{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {workload.budget !== null && (
          <p>
            Budget of {formatMoney(workload.budget)}: <SpentSoFar name={name} />
          </p>
        )}
        {filter && (
          <code className="wrap-anywhere rounded-md bg-subtle px-2.5 py-1.5 text-muted text-xs">{filter}</code>
        )}
      </div>
    </Section>
  );
}
