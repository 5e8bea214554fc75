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
  "a table from pandas": ",machine_id\n0,10234\n1,18877\n2,907\n",
  "a table as pandas prints it": "   machine_id   gpu\n0       10234  4090\n1       18877  3090\n2         907  3090",
  "a table from R": '"machine_id"\t"gpu"\n"1"\t10234\t4090\n"2"\t18877\t3090\n"3"\t907\t3090',
  "a table with a short id before a number": "machine_id,disk\n10234,100\n18877,200\n907,250",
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
  ["machine_id,reason\n10,200,slow", "“10,200” may be one id or two"],
  ["machine_id,reason\n18877,slow\n10,200", "“10,200” may be one id or two"],
  ["10,200,slow", "“10,200” may be one id or two"],
  ["machine_id\n10234\n\ninstance_id\n18877", "Line 4: “instance_id” heads numbers"],
  ['10234 "slow\n4090\nfans"', "Line 1 opens a quote"],
  ['machine_id,reason\n10234,"slow\n18877,dead', "Line 2 opens a quote"],
  ["1\u00000\u00002\u0000", "not UTF-8"],
  ['[{"machine_id": 1', "looks like JSON"],
  [Array.from({ length: 2001 }, (_, index) => 10_000 + index).join(" "), "at most 2000"],
])("bans nothing when in doubt (%#)", (text, cause) => {
  expect(readMachineList(text)).toMatchObject({ machines: [], error: expect.stringContaining(cause) });
});

test.each([
  ["12345\t4090", "0", [12345]],
  ["12345\t4090\n23456\tA100", "0", [12345, 23456]],
  ["12345 4090\n23456 3090", "0", [12345, 23456]],
  ["box,gpu,why\n12345,4090,slow", "0", [12345]],
  ["3,RTX 4090,12345", "2", [12345]],
  [",0\n0,12345\n1,23456", "1", [12345, 23456]],
  ["host_id\n12345", "0", [12345]],
  ["Host number\n12345", "0", [12345]],
  ["GPU model\n4090", "0", [4090]],
  ["Instance ID\n12345\n23456", "0", [12345, 23456]],
  ["host_id,reason\n12345,slow", "0", [12345]],
  ["12345, 23456,\n34567", "all", [12345, 23456, 34567]],
])("asks which column of %j holds the ids, and reads only that", (text, chosen, ids) => {
  const { machines, choices } = readMachineList(text);
  expect(machines).toEqual([]);
  expect(choices.map(([value]) => value)).toContain(chosen);
  expect(readMachineList(text, chosen).machines.map(({ machineId }) => machineId)).toEqual(ids);
});

test.each(["", "machine_id,reason\n"])("takes no id from the second line of a quoted reason, under %j", (header) => {
  expect(readMachineList(`${header}12345, "bad GPU:\n4090\nagain"\n23456`).machines).toEqual([
    { machineId: 12345, reason: "bad GPU: 4090 again" },
    { machineId: 23456 },
  ]);
});

test.each([
  "machine_id  gpu\n7  12345  4090",
  "price,machine_id\n1,200,10234",
  "ID   Machine  GPUs\n501           2",
  "[[12345, 4090]]",
])("takes no other number in place of the id: %j", (text) =>
  expect(readMachineList(text)).toMatchObject({ machines: [], skipped: [expect.any(String)] }),
);
