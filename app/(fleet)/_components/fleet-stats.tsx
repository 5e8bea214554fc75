import { isGone } from "@/app/_instance/instance";
import {
  formatCostPerUnit,
  formatDuration,
  formatMoney,
  formatNumber,
  formatRate,
  NONE,
  plural,
} from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { useUnits } from "@/app/_lib/units";
import { Meter } from "@/app/ui/meter";
import { Stat, StatGroup } from "@/app/ui/stat";
import type { FleetStatus } from "@/server/core/fleet/status";
import { summarize } from "@/server/core/fleet/summary";
import type { InstanceView } from "@/server/core/fleet/view";
import { sum } from "@/server/lib/sum";
import { BOOTING_STATES } from "@/server/store/shapes/states";
import { outputByUnit } from "./output";

const COMPACT = "max-lg:basis-1/3 max-md:px-3 max-md:py-2 lg:basis-0 max-xl:[&_dt+dd>:first-child]:text-base";

export function FleetStats({ instances, status }: { instances: InstanceView[]; status: FleetStatus }) {
  const billing = instances.filter((instance) => !isGone(instance));
  const { counts, dphTotal, gpus, idle } = summarize(billing);
  const [main, ...others] = outputByUnit(billing, useUnits());
  const starting = sum(BOOTING_STATES, (state) => counts[state]);
  const { isLimited } = useSession();
  const { caps, credit, conditions } = status;
  // Unmanaged rentals draw on the same credit.
  const accountDph = dphTotal + sum(status.unmanaged, ({ billedDph }) => billedDph);
  const hoursLeft = credit !== null && accountDph > 0 ? Math.max(0, credit) / accountDph : null;
  const has = (kind: string) => conditions.some((condition) => condition.kind === kind);
  const wide = (text: string) => <span className="block truncate max-md:hidden">{text}</span>;

  return (
    <StatGroup>
      <Stat
        className={COMPACT}
        label="Running"
        value={formatNumber(counts.running)}
        unit={`of ${formatNumber(billing.length - counts.killed)}`}
        hint={wide(
          `${formatNumber(starting)} starting · ${formatNumber(counts.stopped)} stopped${idle > 0 ? ` · ${formatNumber(idle)} idle` : ""}`,
        )}
      />
      <Stat
        className={COMPACT}
        label="Spend"
        value={formatMoney(dphTotal, dphTotal < 1000 ? 2 : 0)}
        unit="/h"
        hint={
          isLimited ? (
            "Your workloads"
          ) : (
            <span className="flex items-center gap-2 whitespace-nowrap">
              <Meter label="Spend against the cap" value={dphTotal} max={caps.maxDph} className="min-w-4 grow" />
              cap {formatMoney(caps.maxDph, Number.isInteger(caps.maxDph) ? 0 : 2)}
            </span>
          )
        }
      />
      {!isLimited && (
        <Stat
          className={COMPACT}
          label="Credit left"
          tone={has("credit_spent") ? "danger" : has("low_credit") ? "warn" : undefined}
          value={hoursLeft === null ? formatMoney(credit) : formatDuration(hoursLeft * 3600)}
          hint={credit === null ? "Not known" : hoursLeft === null ? "Nothing is billing" : formatMoney(credit)}
        />
      )}
      <Stat
        className={COMPACT}
        label="Rate"
        value={main ? formatNumber(main.rate, main.rate < 100 ? 1 : 0) : NONE}
        unit={main && `${main.unit}/h`}
        hint={others.map(({ rate, unit }) => `+ ${formatRate(rate, unit)}`).join(" ") || wide("From running instances")}
      />
      <Stat
        className={COMPACT}
        label="Cost per unit"
        value={formatCostPerUnit(main?.costPerUnit)}
        hint={main && others.length > 0 ? `For ${main.unit}` : wide("Start-ups included")}
      />
      <Stat
        className={COMPACT}
        label="GPUs"
        value={formatNumber(gpus)}
        hint={wide(
          isLimited
            ? plural(billing.length, "instance")
            : `${formatNumber(billing.length)} of ${plural(caps.maxInstances, "instance")}`,
        )}
      />
    </StatGroup>
  );
}
