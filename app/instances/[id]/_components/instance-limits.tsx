import { useState } from "react";
import { LIMIT_FIELDS } from "@/app/_instance/limits";
import { formatDuration, formatMoney, formatNumber } from "@/app/_lib/format";
import { useSession } from "@/app/_lib/session";
import { useClock } from "@/app/_lib/use-now";
import { Button } from "@/app/ui/button";
import { Facts } from "@/app/ui/facts";
import { Notice } from "@/app/ui/notice";
import { RelativeTime } from "@/app/ui/relative-time";
import { Section } from "@/app/ui/section";
import { LimitsDialog } from "./limits-dialog";
import type { LiveInstance } from "./use-instance";

const HOUR_MS = 3_600_000;

function ChangeButton({ instance, label }: { instance: LiveInstance; label: string }) {
  const { canOperate } = useSession();
  const [open, setOpen] = useState(false);
  if (!canOperate) return null;
  return (
    <>
      <Button size="sm" onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && <LimitsDialog instance={instance} onClose={() => setOpen(false)} />}
    </>
  );
}

/** What each limit leaves, run on at the present price between reads. */
export function InstanceLimits({ instance }: { instance: LiveInstance }) {
  const { state, limits, left, billedDph, readAt } = instance;
  const hoursSince = () => (Date.now() - readAt) / HOUR_MS;
  const time = useClock(() => left.hours !== null && formatDuration((left.hours - hoursSince()) * 3600));
  const money = useClock(
    () => left.dollars !== null && formatMoney(Math.max(0, left.dollars - billedDph * hoursSince())),
  );
  if (state === "killed") return null;
  const { maxHours, maxDollars, idleMinutes } = limits;
  return (
    <Section title="Limits" actions={<ChangeButton instance={instance} label="Change limits" />}>
      <Facts
        items={[
          [
            LIMIT_FIELDS.maxHours.label,
            maxHours && time ? `${time} left of ${formatDuration(maxHours * 3600)}` : "None",
          ],
          [LIMIT_FIELDS.maxDollars.label, maxDollars && money ? `${money} left of ${formatMoney(maxDollars)}` : "None"],
          [
            LIMIT_FIELDS.idleMinutes.label,
            idleMinutes ? `${formatNumber(idleMinutes, idleMinutes % 1 ? 1 : 0)} min` : "None",
          ],
        ]}
      />
    </Section>
  );
}

export function LimitNotice({ instance }: { instance: LiveInstance }) {
  const { state, left, isNearLimit } = instance;
  if (!isNearLimit || state === "killed" || !left.endsAt) return null;
  return (
    <Notice
      tone="warn"
      title={
        <>
          It reaches its limit <RelativeTime at={left.endsAt} />.
        </>
      }
      actions={state !== "draining" && <ChangeButton instance={instance} label="Extend" />}
    >
      {state === "draining" ? "It is then destroyed." : "It is drained shortly before, and then destroyed."}
    </Notice>
  );
}
