import Link from "next/link";
import { formatDph, formatDuration, formatMoney, NONE } from "@/app/_lib/format";
import type { Outputs } from "@/app/_lib/trpc";
import { Meter } from "@/app/ui/meter";
import { Notice } from "@/app/ui/notice";
import { Stat, StatGroup } from "@/app/ui/stat";
import { formatCost } from "./money";

type Props = { outlook: Outputs["costs"]["outlook"] };

export function Outlook({ outlook }: Props) {
  const { dph, today, byMidnight, reconciliation } = outlook;
  return (
    <>
      <StatGroup>
        <Stat label="Spent today" value={formatCost(today)} hint={`About ${formatMoney(byMidnight)} by midnight UTC`} />
        <Stat
          label="Spending now"
          value={formatMoney(dph)}
          unit="/h"
          hint={`${formatMoney(dph * 24)} a day at this rate`}
        />
        {/* A limited token is told nothing of the account. */}
        {outlook.lowCreditHours !== null && (
          <>
            <Budget outlook={outlook} />
            <Credit outlook={outlook} />
          </>
        )}
      </StatGroup>
      {reconciliation.error && (
        <Notice tone="warn" title="Vast's charges cannot be read.">
          New figures stay estimates, without bandwidth. {reconciliation.error}.
        </Notice>
      )}
    </>
  );
}

function Budget({ outlook: { today, dailyBudget } }: Props) {
  const settings = (text: string) => (
    <Link href="/settings" className="link">
      {text}
    </Link>
  );
  if (dailyBudget === null) return <Stat label="Daily budget" value="None" hint={settings("Set one in Settings")} />;
  const spent = today >= dailyBudget;
  return (
    <Stat
      label="Daily budget"
      value={formatMoney(dailyBudget)}
      tone={spent ? "danger" : undefined}
      hint={
        <>
          {spent ? "Spent: no new rentals" : `${formatMoney(dailyBudget - today)} left`} · {settings("Change")}
        </>
      }
    >
      <Meter label="Daily budget used" value={today} max={dailyBudget} />
    </Stat>
  );
}

function Credit({ outlook: { credit, creditHours, lowCreditHours, unmanagedDph } }: Props) {
  if (credit === null) return <Stat label="Credit lasts" value={NONE} hint="The credit is not known" />;
  const others = unmanagedDph ? `, counting ${formatDph(unmanagedDph, 2)} unmanaged` : "";
  const isLow = creditHours !== null && creditHours < (lowCreditHours ?? 0);
  return (
    <Stat
      label="Credit lasts"
      value={credit <= 0 ? "Spent" : formatDuration(creditHours === null ? null : creditHours * 3600)}
      tone={credit <= 0 ? "danger" : isLow ? "warn" : undefined}
      hint={`${formatMoney(credit)} left${creditHours === null ? ", and nothing is billing" : others}`}
    />
  );
}
