"use client";
import { CartesianGrid, Scatter, ScatterChart, Tooltip, XAxis, YAxis, ZAxis } from "recharts";
import { gpuLabel } from "@/app/_instance/instance";
import { formatDph, formatMoney } from "@/app/_lib/format";
import { canRent, costText, type OfferRow, rateText } from "./offer";

export type PriceRateProps = { offers: OfferRow[]; unit: string; onPick?: (offer: OfferRow) => void };

const LABEL = { fill: "var(--color-muted)", fontSize: 11 };
const AXIS = { type: "number", axisLine: false, tickLine: false, tick: LABEL, domain: ["auto", "auto"] } as const;
const ACCENT = "var(--color-accent)";

function Summary({ offer }: { offer: OfferRow | undefined }) {
  if (!offer) return null;
  return (
    <div className="rounded-lg border border-line-strong bg-surface px-2.5 py-1.5 text-xs">
      <p className="font-medium">{gpuLabel(offer)}</p>
      <p className="text-muted">
        {formatDph(offer.dphTotal)} · {rateText(offer.estimate)} · {costText(offer.estimate)} a unit
      </p>
    </div>
  );
}

export default function PriceRatePlot({ offers, unit, onPick }: PriceRateProps) {
  const pointsOf = (basis: string) =>
    offers
      .filter(({ estimate }) => estimate.basis === basis)
      .map((offer) => ({ price: offer.dphTotal, rate: offer.estimate.rate, offer }));
  const dots = {
    stroke: ACCENT,
    fill: ACCENT,
    isAnimationActive: false,
    cursor: onPick && "pointer",
    onClick: ({ payload }: { payload?: { offer: OfferRow } }) =>
      payload && canRent(payload.offer) && onPick?.(payload.offer),
  };
  return (
    <div
      role="img"
      aria-label={`Price against ${unit} an hour, for ${offers.length} offers of the table`}
      className="h-full"
    >
      <ScatterChart
        responsive
        accessibilityLayer={false}
        width="100%"
        height="100%"
        margin={{ top: 6, right: 12, bottom: 0, left: 0 }}
      >
        <CartesianGrid stroke="var(--color-line)" />
        <XAxis {...AXIS} dataKey="price" height={22} tickFormatter={(price) => `${formatMoney(price)}/h`} />
        <YAxis
          {...AXIS}
          dataKey="rate"
          width={48}
          label={{ ...LABEL, value: `${unit}/h`, angle: -90, position: "insideLeft", textAnchor: "middle" }}
        />
        <ZAxis range={[44, 44]} />
        <Tooltip
          isAnimationActive={false}
          cursor={false}
          content={({ payload }) => <Summary offer={payload?.[0]?.payload.offer} />}
        />
        <Scatter {...dots} data={pointsOf("hardware")} fillOpacity={0} />
        <Scatter {...dots} data={pointsOf("machine")} />
      </ScatterChart>
    </div>
  );
}
