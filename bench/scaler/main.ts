import { parseArgs } from "node:util";
import { createMarket } from "./market";
import { type Outcome, simulate } from "./simulate";
import { STRATEGIES } from "./strategies";

// Tune on seeds below 1000 only; the default seeds are kept for reporting.
const { values } = parseArgs({
  options: { "first-seed": { type: "string", default: "2001" }, markets: { type: "string", default: "40" } },
});
const [firstSeed, marketCount] = [Number(values["first-seed"]), Number(values.markets)];
if (!Number.isInteger(firstSeed) || !Number.isInteger(marketCount) || marketCount < 2) {
  throw new Error("--first-seed takes a whole number, and --markets a whole number of at least 2");
}

const markets = Array.from({ length: marketCount }, (_, index) => createMarket(firstSeed + index));
const outcomes = Object.fromEntries(
  Object.entries(STRATEGIES).map(([name, create]) => [name, markets.map((market) => simulate(market, create(market)))]),
) as Record<keyof typeof STRATEGIES, Outcome[]>;

const mean = (numbers: number[]) => numbers.reduce((sum, value) => sum + value, 0) / numbers.length;
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

console.log(`Simulation: 7 days on each of ${marketCount} markets, seeds ${firstSeed}-${firstSeed + marketCount - 1}`);
console.table(
  Object.fromEntries(
    Object.entries(outcomes).map(([name, runs]) => [
      name,
      {
        "$ per unit": mean(runs.map((run) => run.costPerUnit)).toFixed(5),
        "$ per unit up to target": mean(runs.map((run) => run.costPerUnitUpToTarget)).toFixed(5),
        "time at target": percent(mean(runs.map((run) => run.timeAtTarget))),
        "worst market": percent(Math.min(...runs.map((run) => run.timeAtTarget))),
        rentals: Math.round(mean(runs.map((run) => run.rentals))),
      },
    ]),
  ),
);
for (const rival of ["knows true rates", "cheapest $/hour first"] as const) {
  const ratios = outcomes.scaler.map((run, index) => run.costPerUnit / (outcomes[rival][index] as Outcome).costPerUnit);
  const average = mean(ratios);
  const margin = 1.96 * Math.sqrt(mean(ratios.map((ratio) => (ratio - average) ** 2)) / (ratios.length - 1));
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  console.log(`Cost per unit, scaler ÷ ${rival}: ${average.toFixed(3)} ± ${margin.toFixed(3)} (markets: ${range})`);
}
