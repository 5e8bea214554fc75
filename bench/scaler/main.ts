import { parseArgs } from "node:util";
import { sum } from "../../server/lib/sum";
import { createMarket } from "./market";
import { type Outcome, simulate } from "./simulate";
import { COMPARISONS, STRATEGIES, type StrategyName } from "./strategies";

// Tune on seeds below 1000 only; the default seeds are kept for reporting.
const { values } = parseArgs({
  options: {
    "first-seed": { type: "string", default: "4001" },
    markets: { type: "string", default: "24" },
    only: { type: "string", default: Object.keys(STRATEGIES).join() },
  },
});
const [firstSeed, marketCount] = [Number(values["first-seed"]), Number(values.markets)];
if (!Number.isInteger(firstSeed) || !Number.isInteger(marketCount) || marketCount < 2) {
  throw new Error("--first-seed takes a whole number, and --markets a whole number of at least 2");
}
const names = values.only.split(",");
if (!names.every((name): name is StrategyName => name in STRATEGIES)) {
  throw new Error(`--only takes some of ${Object.keys(STRATEGIES).join()}`);
}

const outcomes = new Map(names.map((name) => [name, [] as Outcome[]]));
for (let seed = firstSeed; seed < firstSeed + marketCount; seed++) {
  const market = createMarket(seed);
  for (const [name, runs] of outcomes) runs.push(await simulate(market, STRATEGIES[name]));
}

const mean = (numbers: number[]) => sum(numbers, (value) => value) / numbers.length;
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

/** The mean with its 95% interval. */
function interval(numbers: number[], show: (value: number) => string): string {
  const average = mean(numbers);
  const freedom = numbers.length - 1;
  // Close to Student's t from about ten markets on.
  const t = 1.96 + 2.6 / freedom;
  return `${show(average)} ± ${show(t * Math.sqrt(mean(numbers.map((value) => (value - average) ** 2)) / freedom))}`;
}

function summaryOf(runs: Outcome[]) {
  const each = (figure: keyof Outcome) => runs.map((run) => run[figure]);
  return {
    "$ per unit up to target": mean(each("costPerUnit")).toFixed(5),
    "time at target": interval(each("timeAtTarget"), percent),
    "worst market": percent(Math.min(...each("timeAtTarget"))),
    surplus: percent(mean(each("surplus"))),
    rentals: Math.round(mean(each("rentals"))),
    "most rows in a day": Math.max(...each("mostRowsInADay")),
  };
}

console.log(`Simulation: 7 days on each of ${marketCount} markets, seeds ${firstSeed}-${firstSeed + marketCount - 1}`);
console.table(Object.fromEntries([...outcomes].map(([name, runs]) => [name, summaryOf(runs)])));
for (const [name, rival] of COMPARISONS) {
  const [ours, theirs] = [outcomes.get(name), outcomes.get(rival)];
  if (!ours || !theirs) continue;
  const ratios = ours.map((run, index) => run.costPerUnit / (theirs[index] as Outcome).costPerUnit);
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  console.log(
    `Cost per unit, ${name} ÷ ${rival}: ${interval(ratios, (ratio) => ratio.toFixed(3))} (markets: ${range})`,
  );
}
