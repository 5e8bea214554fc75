import { expect, test } from "vitest";
import {
  CONTROLS,
  filterProblem,
  isVerifiedOnly,
  readAmount,
  writeControl,
  writeVerifiedOnly,
} from "../../app/_filter/filter-controls";
import { startFleet } from "../support/fleet";

const control = (field) => CONTROLS.find((each) => each.field === field);

test.each([
  ["geolocation", "Germany", "geolocation=DE"],
  ["geolocation", "united states, UK; se", "geolocation in [US,GB,SE]"],
  ["reliability", "99", "reliability>=0.99"],
  ["reliability", "99,9 %", "reliability>=0.999"],
  ["reliability", "1%", "reliability>=0.01"],
  ["reliability", "0.98", "reliability>=0.98"],
  ["dph", "0,5", "dph<=0.5"],
  ["dph", "$0.50/h", "dph<=0.5"],
])("the control for %s reads %j", (field, text, filter) => expect(writeControl("", control(field), text)).toBe(filter));

test.each([
  ["dph", "1,250"],
  ["dph", "cheap"],
  ["reliability", "990"],
])("the control for %s refuses %j, and no search runs without it", (field, text) => {
  expect(readAmount(control(field), text).error).toBeTruthy();
  expect(filterProblem(writeControl("", control(field), text))).toBeTruthy();
});

test("the box for verified machines says what a search does, and offers are marked", async () => {
  const fleet = await startFleet();
  fleet.vast.addOffer({ dph_total: 0.2 });
  fleet.vast.addOffer({ dph_total: 0.3, verification: "unverified" });
  const cases = [
    ["", false],
    ["dph<=1", true],
    [writeVerifiedOnly("dph<=1", false), false],
    [writeVerifiedOnly("verified=any dph<=1", true), true],
  ];
  for (const [filter, only] of cases) {
    const { offers } = await fleet.api.query("offers.search", { filter });
    expect(isVerifiedOnly(filter), filter).toBe(only);
    expect(
      offers.map(({ verified }) => verified),
      filter,
    ).toEqual(only ? [true] : [true, false]);
  }
});
