import { Circle, CircleCheck } from "lucide-react";
import { ButtonLink } from "@/app/ui/button";
import { Section } from "@/app/ui/section";
import type { FleetStatus } from "@/server/core/fleet/status";

const STEPS: {
  key: keyof FleetStatus["checklist"];
  title: string;
  how: string;
  link?: [label: string, href: string];
}[] = [
  { key: "keyAccepted", title: "Vast accepts the API key", how: "Check VAST_API_KEY, then restart the manager." },
  {
    key: "publicUrlSet",
    title: "A public address is set",
    how: "Set PUBLIC_URL to an address that rented machines can call, then restart.",
  },
  {
    key: "workloadMade",
    title: "A workload is made",
    how: "It names the image to run and the machines that suit it.",
    link: ["Make one", "/workloads"],
  },
  {
    key: "deployed",
    title: "A first instance is deployed",
    how: "Pick an offer. Billing starts when Vast rents it.",
    link: ["See offers", "/offers"],
  },
  {
    key: "workerHeard",
    title: "A worker has reached the manager",
    how: "Only that proves PUBLIC_URL. If a running container never calls, check it with vast-manager doctor.",
  },
];

const DIALLED = "The manager dials it over SSH, so it needs no public address. The instance's page says if that fails.";

/** The key is blamed only once Vast has refused it. */
function aboutTheKey({ conditions, inventory }: FleetStatus): string | undefined {
  const isOpen = (wanted: string) => conditions.some(({ kind }) => kind === wanted);
  if (isOpen("key_refused")) return undefined;
  if (isOpen("two_factor")) return "The key is right, but the account also wants a two-factor login.";
  return inventory.error
    ? `Vast cannot be asked just now, which says nothing of the key. ${inventory.error}.`
    : "Asking Vast…";
}

/** Shown with a real key until a first worker has called. */
export function Checklist({ status }: { status: FleetStatus }) {
  const { demo, checklist } = status;
  if (demo || (checklist.deployed && checklist.workerHeard)) return null;
  const isDialled = status.workerLink === "ssh";
  const advice: Partial<Record<keyof typeof checklist, string>> = {
    keyAccepted: aboutTheKey(status),
    workerHeard: isDialled ? DIALLED : undefined,
  };
  const steps = STEPS.filter(({ key }) => !isDialled || key !== "publicUrlSet").map((step) => ({
    ...step,
    how: advice[step.key] ?? step.how,
  }));
  const done = steps.filter(({ key }) => checklist[key]).length;
  return (
    <Section
      flush
      title="Get started"
      actions={
        <span className="text-muted text-xs">
          {done} of {steps.length} done
        </span>
      }
    >
      <ol className="divide-y">
        {steps.map(({ key, title, how, link }) => (
          <li key={key} className="flex min-h-11 items-center gap-3 px-4 py-2">
            {checklist[key] ? (
              <CircleCheck role="img" aria-label="Done" className="text-ok" />
            ) : (
              <Circle role="img" aria-label="To do" className="text-muted" />
            )}
            <div className="grow">
              <p className={checklist[key] ? "text-muted" : "font-medium"}>{title}</p>
              {!checklist[key] && <p className="text-muted text-xs">{how}</p>}
            </div>
            {link && !checklist[key] && (
              <ButtonLink size="sm" href={link[1]} prefetch={false}>
                {link[0]}
              </ButtonLink>
            )}
          </li>
        ))}
      </ol>
    </Section>
  );
}
