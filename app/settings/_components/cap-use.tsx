import { isGone } from "@/app/_instance/instance";
import { formatDph, formatNumber } from "@/app/_lib/format";
import { useInstances } from "@/app/_lib/live";
import { Meter } from "@/app/ui/meter";
import { sum } from "@/server/lib/sum";

/** The fleet as it is, against the caps as they are typed. */
export function CapUse({ maxDph, maxInstances }: { maxDph: number; maxInstances: number }) {
  const billing = useInstances()?.filter((instance) => !isGone(instance));
  const dph = billing && sum(billing, (instance) => instance.billedDph);
  const uses = [
    { label: "Spend now", value: dph, max: maxDph, text: `${formatDph(dph, 2)} of ${formatDph(maxDph, 2)}` },
    {
      label: "Instances now",
      value: billing?.length,
      max: maxInstances,
      text: `${formatNumber(billing?.length)} of ${formatNumber(maxInstances)}`,
    },
  ];
  return (
    <div className="mb-5 grid gap-x-6 gap-y-3 sm:grid-cols-2">
      {uses.map(({ label, value, max, text }) => (
        <div key={label} className="flex flex-col gap-1.5">
          <div className="flex justify-between text-xs">
            <span className="text-muted">{label}</span>
            {text}
          </div>
          {value !== undefined && <Meter label={label} value={value} max={max} />}
        </div>
      ))}
    </div>
  );
}
