import { expect, test } from "vitest";
import { readMachineList } from "../../app/_bans/machine-list";

const idsOf = (text) => readMachineList(text).machines.map((machine) => machine.machineId);

const SAME_MACHINES = {
  commas: "10234,18877,907",
  "commas and spaces": " 10234 , 18877, 907, ",
  spaces: "10234 18877\t907",
  "lines from Windows, with a BOM and empty rows": "\ufeff10234\r\n\r\n18877\r\n,,\r\n907\r\n",
  "quotes and semicolons": '"10234";"18877";"907"',
  bullets: "- 10234\n* m18877\n• #907",
  "a numbered list": "1. 10234\n2. 18877\n3) 907",
  "a sentence": "Machine ids: 10234, 18877 and 907",
  "one column with a header": "Machine ID\n10234\n18877.0\n907",
  "a spreadsheet's grouped digits": 'machine_id\n"10,234"\n"18,877"\n907',
  "a table with other numbers": "id,host_id,machine_id,price\n1,55,10234,0.4\n2,56,18877,0.5\n3,57,907,1",
  "a table with semicolons": "Price;Machine\n0,4;10234\n0,5;18.877\n;\n1;907",
  "a table with tabs": "GPUs\tMachine id\n2\t10234\n4\t18877\n1\t907",
  "a table set out with spaces": "ID   Machine  GPUs\n501  10234    2\n502  18877    4\n503  907      1",
  "a JSON list": '[10234, "18877", 907]',
  "JSON objects": '[{"machine_id": "10234"}, {"machineId": 18877}, {"machine_id": 907}]',
};

test.each(Object.entries(SAME_MACHINES))("reads %s", (_, text) => {
  expect(idsOf(text)).toEqual([10234, 18877, 907]);
  expect(readMachineList(text).skipped).toEqual([]);
});

test.each([
  'Bad hosts 2026\n\nmachine_id,reason\n10234,"Slow, 2 times"\n18877,',
  "Bad hosts 2026\n10234, Slow, 2 times\n18877",
])("keeps reasons, and bans no number from a title or a reason: %j", (text) => {
  const { machines, skipped } = readMachineList(text);
  expect(machines).toEqual([{ machineId: 10234, reason: "Slow, 2 times" }, { machineId: 18877 }]);
  expect(skipped).toEqual([expect.stringContaining("Line 1: “Bad hosts 2026”")]);
});

test("takes a number that opens a title for no id", () => {
  expect(idsOf("2026 bad hosts\n10234\n18877")).toEqual([10234, 18877]);
});

test("names each thing that it skips", () => {
  expect(readMachineList("10234, 18x77\n10234\n-5\n0.45")).toMatchObject({
    machines: [{ machineId: 10234 }],
    skipped: [
      "Line 3: “-5” is not a machine id",
      "Line 4: “0.45” is not a machine id",
      "Line 1: “18x77” is not a machine id",
      "Line 2: 10234 is already in the list",
    ],
  });
});

test.each([
  ["10,234", "may be one id or two"],
  ["10,234, 18,877", "may be one id or two"],
  ["offer,gpus\n5501,2\n5502,4", "Name the column"],
  ["10234,2\n18877,4\n907,1", "Name the column"],
  ['machine_id,reason\n10234,"slow\n18877,dead', "Line 2 opens a quote"],
  ["1\u00000\u00002\u0000", "not UTF-8"],
  ['[{"machine_id": 1', "looks like JSON"],
  [Array.from({ length: 2001 }, (_, index) => 10_000 + index).join(" "), "at most 2000"],
])("bans nothing when in doubt (%#)", (text, cause) => {
  expect(readMachineList(text)).toMatchObject({ machines: [], error: expect.stringContaining(cause) });
});
