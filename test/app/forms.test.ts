import { expect, test } from "vitest";
import { CONTROLS, readControl, writeControl } from "../../app/_filter/filter-controls";
import { readNumber } from "../../app/_lib/number-text";
import { diskGb } from "../../server/core/workloads/schema";

const control = (field) => CONTROLS.find((each) => each.field === field);

test.each([
  ["0.5", 0.5],
  [" $0.50 ", 0.5],
  ["0,5", 0.5],
  ["0,008", 0.008],
  [".5", 0.5],
  ["1 000", 1000],
  ["$1,200.50/h", 1200.5],
  ["2,000,000", 2_000_000],
  [" 15 % ", 15],
  ["1e-7", 1e-7],
  ["", undefined],
])("reads the number %j", (text, value) => expect(readNumber(text)).toEqual({ value }));

test.each([
  ["1,250", "Write 1250 or 1.250"],
  ["20 GB", "no unit"],
  ["0x10", "Enter a number"],
  ["4", "at least 8"],
])("refuses the number %j", (text, cause) =>
  expect(readNumber(text, diskGb)).toEqual({ error: expect.stringContaining(cause) }),
);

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
