import { actorLabel } from "@/app/_events/event-line";
import { gpuLabel, isGone, isLeftAtVast, sshCommand } from "@/app/_instance/instance";
import { capitalize, formatAmount, formatDateTime, formatDph, formatMoney, formatPercent } from "@/app/_lib/format";
import { Facts } from "@/app/ui/facts";
import { Section } from "@/app/ui/section";
import type { InstanceDetail } from "@/server/core/fleet/view";

const code = (text: string | null) => text && <code className="select-all text-xs">{text}</code>;

/** The stored status is the last that Vast showed, which says nothing once the rental has gone. */
function vastStatusOf(instance: InstanceDetail): string | null {
  if (!isGone(instance)) return instance.vastStatus;
  if (isLeftAtVast(instance)) return "Not followed here";
  return instance.vastId === null ? null : "destroyed";
}

export function InstanceFacts({ instance }: { instance: InstanceDetail }) {
  const { hardware, network } = instance;
  const ports = Object.entries(network?.ports ?? {}).map(([inside, outside]) => (
    <div key={inside}>{`${inside} → ${outside}`}</div>
  ));
  return (
    <>
      <Section title="Rental">
        <Facts
          items={[
            ["Vast id", instance.vastId],
            ["Vast status", vastStatusOf(instance)],
            ["Machine", instance.machineId],
            ["Host", instance.hostId],
            ["Runner id", instance.runnerId],
            ["Revision", instance.revision],
            ["Worker script", instance.scriptVersion && `Version ${instance.scriptVersion}`],
            ["Health check", instance.health && capitalize(instance.health)],
            ["Terms", instance.bid === null ? "On demand" : `Interruptible, bid ${formatDph(instance.bid)}`],
            ["Pinned", instance.pinned ? "Yes" : "No"],
            ["Origin", `${instance.origin} by ${actorLabel(instance.createdBy)}`],
            ["Created", formatDateTime(instance.createdAt)],
            ["Contract ends", instance.endsAt && formatDateTime(instance.endsAt)],
          ]}
        />
        {instance.vastMessage && (
          <figure className="mt-3 border-t pt-3">
            <figcaption className="mb-1 text-muted">Vast's last status message</figcaption>
            <pre className="wrap-anywhere whitespace-pre-wrap text-xs">{instance.vastMessage}</pre>
          </figure>
        )}
      </Section>
      <Section title="Hardware">
        <Facts
          items={[
            ["GPU", gpuLabel(instance)],
            ["VRAM", formatAmount(hardware?.gpuRamMb, "GB", 1024)],
            ["CPU", hardware?.cpuName],
            ["Share of cores", formatAmount(hardware?.cpuCores, "threads")],
            ["Machine's RAM", formatAmount(hardware?.cpuRamMb, "GB", 1024)],
            ["Disk", formatAmount(instance.diskGb, "GB")],
            ["CUDA", hardware?.cudaVersion?.toFixed(1)],
            ["Driver", hardware?.driverVersion],
            ["Reliability", formatPercent(hardware?.reliability, 1)],
          ]}
        />
      </Section>
      <Section title="Network">
        <Facts
          items={[
            ["Address", code(network?.ip ?? null)],
            ["SSH", code(sshCommand(instance))],
            ["Calls the manager at", code(instance.managerUrl)],
            ["SSH link", linkInWords(instance)],
            ["Ports", ports.length > 0 ? ports : null],
            ["Download", formatAmount(hardware?.inetDown, "Mb/s")],
            ["Upload", formatAmount(hardware?.inetUp, "Mb/s")],
            ["Download price", hardware?.inetDownCost == null ? null : `${formatMoney(hardware.inetDownCost, 4)}/GB`],
          ]}
        />
      </Section>
    </>
  );
}

function linkInWords({ link, state, vastStatus }: InstanceDetail): string | null {
  if (!link || state === "killed" || state === "stopped") return null;
  if (link.trouble) return link.trouble.problem ? "Down" : "Dialling";
  return vastStatus === "running" ? "Up" : "Waits for the container";
}
