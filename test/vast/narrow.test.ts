import { describe, expect, it } from "vitest";
import { brokenClauses } from "../../server/vast/filter/match";
import { DEFAULT_QUERY, parseFilter } from "../../server/vast/filter/parse";
import { narrowByPrice } from "../../server/vast/narrow";
import { openSimulator } from "../simulator/support";

const DISK_GB = 250;

async function openMarket(options) {
  const { sim, search } = await openSimulator({ machines: undefined, ...options });
  const ask = (query, limit) => search({ ...query, limit, allocated_storage: DISK_GB });
  let vacant;
  return {
    sim,
    /** What was found, what it took, and the prices of all that match, cheapest first. */
    async narrow(filter, aim) {
      const query = parseFilter(filter, DEFAULT_QUERY);
      const before = sim.searchRows();
      const found = await narrowByPrice(ask, query, { diskGb: DISK_GB, ...aim });
      vacant ??= sim.vacancies(DISK_GB).filter((row) => row.verification === "verified");
      const all = vacant.filter((row) => brokenClauses(query, row).length === 0);
      return {
        ...found,
        prices: found.listed.map(({ offer }) => offer.dphTotal),
        truth: all.map((row) => row.dph_total).sort((a, b) => a - b),
        rows: sim.searchRows() - before,
      };
    },
  };
}

describe.each([
  ["as usual", {}, 6],
  ["when replies stop at 64 rows", { searchRowsPerReply: 64 }, 6],
  ["when the price filter ignores the disk", { priceFilterIgnoresDisk: true }, 25],
])("in the real market's size, %s", (_, quirks, rowsPerOffer) => {
  it("finds the cheapest with none missing, for few rows", async () => {
    const { narrow } = await openMarket({ quirks });
    for (const filter of ["num_gpus>=1", "num_gpus=2 inet_down>500", "gpu_name=RTX_4090", "dph<2 gpu_ram>=40"]) {
      for (const wanted of [20, 64]) {
        const { prices, truth, rows, complete, through } = await narrow(filter, { wanted });
        expect(prices.length).toBeGreaterThanOrEqual(wanted);
        expect(prices).toEqual(truth.slice(0, prices.length));
        expect(complete).toBe(prices.length === truth.length);
        if (!complete) expect(truth[prices.length]).toBeGreaterThan(through);
        expect(rows).toBeLessThan(rowsPerOffer * wanted);
      }
    }
  });
});

it("fetches every match when they are few, or under a given price", async () => {
  const { narrow } = await openMarket();
  const few = await narrow("num_gpus=8", { wanted: 20, finishUnder: 512 });
  expect(few.truth.length).toBeGreaterThan(64);
  expect(few).toMatchObject({ complete: true, prices: few.truth });

  const bounded = await narrow("num_gpus=1", { wanted: 512, upTo: 0.2 });
  expect(bounded).toMatchObject({ complete: false, through: 0.2, prices: bounded.truth.filter((dph) => dph <= 0.2) });
  expect(await narrow("gpu_name=H100", { wanted: 20 })).toMatchObject({ complete: true, prices: [], rows: 0 });
});

it("spends fewer rows when it knows where the prices lay before", async () => {
  const { narrow } = await openMarket();
  const cold = await narrow("num_gpus=1", { wanted: 20 });
  const warm = await narrow("num_gpus=1", { wanted: 20, guess: cold.prices[24] ?? cold.through });
  expect(warm.prices.slice(0, 20)).toEqual(cold.truth.slice(0, 20));
  expect(warm.rows).toBeLessThan(cold.rows - 20);
});

it("gets past a thousand offers at one price", async () => {
  const { sim, narrow } = await openMarket({ machines: 0 });
  for (let count = 0; count < 1_000; count++) sim.addOffer({ dph_base: 0.5 });
  for (const dph_base of [0.3, 0.4, 0.9]) sim.addOffer({ dph_base });
  const { prices, truth, rows } = await narrow("num_gpus=1", { wanted: 20 });
  expect(prices.length).toBeGreaterThanOrEqual(20);
  expect(prices).toEqual(truth.slice(0, prices.length));
  expect(rows).toBeLessThan(200);
});
