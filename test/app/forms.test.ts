import { expect, test } from "vitest";
import { CONTROLS, readControl, writeControl } from "../../app/_filter/filter-controls";
import { readNumber } from "../../app/_lib/number-text";
import { inPageWords } from "../../app/_lib/page-words";
import { diskGb } from "../../server/core/workloads/schema";

const control = (field) => CONTROLS.find((each) => each.field === field);

test.each([
  ["0.5", "", 0.5],
  ["0,5", "", 0.5],
  ["0,008", "", 0.008],
  [".5", "", 0.5],
  ["1 000", "", 1000],
  ["2,000,000", "", 2_000_000],
  ["1e-7", "", 1e-7],
  [" ", "$", undefined],
  [" $0.50 ", "$", 0.5],
  ["0,5 $", "$/h", 0.5],
  ["$1,200.50/h", "$/h", 1200.5],
  ["2 / hour", "$/h", 2],
  ["40/h", "frames/h", 40],
  [" 15 % ", "%", 15],
  ["20 gb", "GB", 20],
  ["2h", "hours", 2],
  ["1 day", "days", 1],
  ["90 minutes", "min", 90],
])("reads %j in a field of %j", (text, unit, value) => expect(readNumber(text, undefined, unit)).toEqual({ value }));

test.each([
  ["1,250", "GB", "Write 1250 or 1.250"],
  ["1 5", "GB", "Enter a number"],
  ["20/h", "$", "in $"],
  ["5%", "$/h", "in $/h"],
  ["15%", "", "no unit"],
  ["$", "$", "Enter a number"],
  ["$20", "hours", "in hours"],
  ["30 min", "hours", "in hours"],
  ["20 TB", "GB", "in GB"],
  ["0x10", "GB", "Enter a number"],
  ["4", "GB", "at least 8"],
])("refuses %j in a field of %j", (text, unit, cause) =>
  expect(readNumber(text, diskGb, unit)).toEqual({ error: expect.stringContaining(cause) }),
);

test("a complaint of the API's is put in the page's words", () => {
  const labels = { taskNames: "Tasks that count", env: "Environment" };
  expect(inPageWords("taskNames[1]: is too long; env.KEY has no value; environs: x", labels)).toBe(
    "Tasks that count: is too long; Environment KEY has no value; environs: x",
  );
});

test("a simple control reads its clause under any spelling", () => {
  const filter = 'DPH_TOTAL lte 0.9 gpu_name in ["RTX 4090", RTX_5090] dph>0.1';
  expect(readControl(filter, control("dph"))).toBe("0.9");
  expect(readControl(filter, control("gpu_name"))).toBe("RTX 4090, RTX 5090");
  expect(readControl(filter, control("num_gpus"))).toBe("");
  expect(readControl("half a clause", control("dph"))).toBeNull();
});

test("a simple control rewrites only its own clause", () => {
  const filter = "dph > 0.1 dph_total<0.9 verified=any geolocation notin [CN]";
  expect(writeControl(filter, control("dph"), "$0.5")).toBe("dph > 0.1 dph<=0.5 verified=any geolocation notin [CN]");
  expect(writeControl(filter, control("dph"), "")).toBe("dph > 0.1 verified=any geolocation notin [CN]");
  expect(writeControl("", control("gpu_name"), "RTX 4090, A100 SXM4,")).toBe("gpu_name in [RTX_4090,A100_SXM4]");
});
