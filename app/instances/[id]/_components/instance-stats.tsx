import { costPerUnit, isGone, isLeftAtVast, isUp } from "@/app/_instance/instance";
import { Uptime } from "@/app/_instance/uptime";
import { formatCostPerUnit, formatDph, formatMoney, formatNumber, NONE } from "@/app/_lib/format";
import { useUnits } from "@/app/_lib/units";
import { RelativeTime } from "@/app/ui/relative-time";
import { Stat, StatGroup } from "@/app/ui/stat";
import { currentRate } from "@/server/core/fleet/summary";
import { CostSoFar } from "./cost-so-far";
import type { LiveInstance } from "./use-instance";

export function InstanceStats({ instance }: { instance: LiveInstance }) {
  const { benchRate, minRate, measuredRate, dphTotal, billedDph, gpuUtil, gpuTemp, memUsedGb, left } = instance;
  const unit = useUnits()(instance.workload);
  const rate = currentRate(instance);
  const cost = costPerUnit(instance);
  const isStill = instance.idle || instance.fault !== null;
  const up = isUp(instance);
  const joined = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");
  return (
    <StatGroup className="sm:max-xl:*:basis-1/3">
      <CostSoFar instance={instance} />
      <Stat
        label="Price"
        value={formatMoney(dphTotal, 3)}
        unit="/h"
        hint={
          isGone(instance)
            ? isLeftAtVast(instance)
              ? "No longer counted here"
              : "No longer billing"
            : billedDph === dphTotal
              ? `${formatMoney(dphTotal * 24)} a day`
              : `${formatDph(billedDph)} while stopped`
        }
      />
      <Stat
        label={
          isStill ? "Rate" : measuredRate === null ? "Benchmark rate" : up ? "Measured rate" : "Last measured rate"
        }
        value={formatNumber(rate, 1)}
        unit={rate !== null && `${unit}/h`}
        hint={joined(
          (isStill || measuredRate !== null) && benchRate !== null && `Benchmark ${formatNumber(benchRate, 1)}`,
          minRate !== null && `Needs ${formatNumber(minRate, Number.isInteger(minRate) ? 0 : 1)}`,
        )}
      />
      <Stat label="Cost per unit" value={formatCostPerUnit(cost)} hint={cost !== null && "At this rate"} />
      <Stat
        label="GPU use"
        value={up && gpuUtil !== null ? `${formatNumber(gpuUtil)}%` : NONE}
        hint={
          up &&
          joined(
            gpuTemp !== null && `${formatNumber(gpuTemp)}°C`,
            memUsedGb !== null && `${formatNumber(memUsedGb)} GB RAM`,
          )
        }
      />
      <Stat
        label={instance.killedAt ? "Lifetime" : "Uptime"}
        value={<Uptime instance={instance} />}
        hint={
          left.endsAt && !instance.killedAt ? (
            <RelativeTime lead="Reaches its limit" at={left.endsAt} />
          ) : (
            "Since it was requested"
          )
        }
      />
    </StatGroup>
  );
}
