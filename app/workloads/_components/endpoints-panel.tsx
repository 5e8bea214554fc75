import { Network } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { InstanceLink } from "@/app/_instance/instance-link";
import { InstanceBadge } from "@/app/_instance/state-badge";
import { useLive } from "@/app/_lib/live";
import type { Workload } from "@/app/_lib/trpc";
import { Card } from "@/app/ui/card";
import { CopyButton } from "@/app/ui/copy-button";
import { CopyField } from "@/app/ui/copy-field";
import { EmptyState } from "@/app/ui/empty-state";
import { Section } from "@/app/ui/section";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import type { InstanceView } from "@/server/core/fleet/view";
import { hostAndPort } from "@/server/features/endpoints/names";
import { POLLERS, type Poller, snippetFor } from "./poller-snippets";
import { useLiveInstancesOf } from "./use-rollout";

const MOST_SHOWN = 50;

function whyUnlisted({ state, unlisted, interruption, fault, health, outdated }: InstanceView): string {
  if (state === "draining") return "It is draining";
  if (state === "stopped") return "It is stopped";
  if (state !== "running") return "It is still starting";
  if (interruption) return `It is down for ${interruption === "update" ? "an update" : "a reboot"}`;
  if (fault === "unhealthy") return "Its health check fails";
  if (fault) return "Its job is failing";
  if (health === "starting") return "Its health check has yet to pass";
  if (unlisted === "restarting") return "Its run is being restarted";
  if (unlisted === "address_unread") return "Vast has yet to show its address since its start";
  return outdated ? "Its revision has no public address for this port" : "Vast shows no public address for this port";
}

function addressOf({ endpoints }: InstanceView, port: string): string | null {
  const outside = endpoints?.ports[port];
  return endpoints && outside ? hostAndPort(endpoints.host, outside) : null;
}

function WorkerRow({ instance, address }: { instance: InstanceView; address: string | null }) {
  return (
    <li className="flex min-h-11 flex-wrap items-center gap-x-3 px-4 py-1 max-sm:pt-2">
      <span className="flex min-w-0 grow items-center gap-3 max-sm:basis-full">
        <span className="min-w-8">
          <InstanceLink id={instance.id} />
        </span>
        <InstanceBadge instance={instance} />
        <span className="truncate text-muted">{[instance.gpuName, instance.location].filter(Boolean).join(" · ")}</span>
      </span>
      {address ? (
        <span className="flex min-w-0 items-center justify-between gap-1 max-sm:grow">
          <code className="select-all break-all text-xs">{address}</code>
          <CopyButton text={address} what={`Address of instance ${instance.id}`} />
        </span>
      ) : (
        <span className="py-1 text-muted text-xs">{whyUnlisted(instance)}</span>
      )}
    </li>
  );
}

function Pollers({ name, port }: { name: string; port: string }) {
  const [chosen, setChosen] = useState<Poller>("traefik");
  const isHttp = port.endsWith("/tcp");
  return (
    <Section
      title="Follow this list"
      actions={isHttp && <Segmented label="Program" options={POLLERS} value={chosen} onChange={setChosen} />}
    >
      <div className="flex flex-col gap-3">
        <CopyField {...snippetFor(isHttp ? chosen : "json", location.origin, name, port)} />
        <p className="text-muted text-xs">
          For TOKEN, make a viewer's token under{" "}
          <Link href="/people" prefetch={false} className="underline">
            People
          </Link>
          . While the list is polled, a worker leaves it some seconds before its job is told to end.
        </p>
      </div>
    </Section>
  );
}

export function EndpointsPanel({ workload: { name, ports } }: { workload: Workload }) {
  const [chosen, setChosen] = useState("");
  const isKnown = useLive(({ instances }) => Boolean(instances));
  const instances = useLiveInstancesOf(name);
  const port = ports.includes(chosen) ? chosen : ports[0];
  if (!port) {
    return (
      <Card>
        <EmptyState icon={Network} title="It opens no port">
          Add a port under Settings. Workers that are rented from then on are listed here with their public addresses.
        </EmptyState>
      </Card>
    );
  }

  const rows = instances
    .map((instance) => ({ instance, address: addressOf(instance, port) }))
    .sort((a, b) => Number(!a.address) - Number(!b.address) || a.instance.id - b.instance.id);
  const addresses = rows.flatMap(({ address }) => address ?? []);
  return (
    <>
      <Section
        flush
        title="Endpoints"
        description={isKnown && `${addresses.length} of ${rows.length} listed for port ${port}. Anyone can reach them.`}
        actions={
          <>
            {ports.length > 1 && <Select aria-label="Port" options={ports} value={port} onChange={setChosen} />}
            {addresses.length > 1 && (
              <CopyButton text={addresses.join("\n")} what="Addresses">
                Copy all
              </CopyButton>
            )}
          </>
        }
      >
        {rows.length === 0 && <p className="p-4 text-muted">{isKnown ? "It has no workers." : "Loading…"}</p>}
        <ul className="divide-y">
          {rows.slice(0, MOST_SHOWN).map((row) => (
            <WorkerRow key={row.instance.id} {...row} />
          ))}
          {rows.length > MOST_SHOWN && <li className="px-4 py-3 text-muted">and {rows.length - MOST_SHOWN} more</li>}
        </ul>
      </Section>
      <Pollers name={name} port={port} />
    </>
  );
}
