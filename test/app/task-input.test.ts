import { describe, expect, it } from "vitest";
import { readCommandLines } from "../../app/tasks/_input/command-lines";
import { readTable } from "../../app/tasks/_input/table";
import { findLayout } from "../../app/tasks/_input/table-layout";
import { columnsWanted, templateWarnings } from "../../app/tasks/_input/template-warnings";
import { readableText } from "../../app/tasks/_input/text";
import { variableNames } from "../../app/tasks/_input/variable-names";

function read(input, template = "", chosen = {}) {
  const text = readableText(input);
  return readTable(text, findLayout(text, columnsWanted(template, ["MODEL"]), chosen));
}
const envs = (input, template = "", chosen = {}) => read(input, template, chosen).rows.map(({ env }) => env);

describe("a table", () => {
  it.each([
    ["commas", 'file,seed\n"a, b.png",007\nc.png,1.50\n'],
    ["semicolons, a BOM and CRLF", "\ufefffile;seed\r\na, b.png;007\r\nc.png;1.50\r\n"],
    ["tabs", "file\tseed\na, b.png\t007\nc.png\t1.50"],
    ["a sep= line", "sep=;\nfile;seed\na, b.png;007\nc.png;1.50"],
    ["padded titles and empty rows", "Renders, May;\n;\nfile;seed\na, b.png;007\n;\n\nc.png;1.50\n;\n"],
    ["a bare title", 'Renders\nfile,seed\n"a, b.png",007\nc.png,1.50'],
    ["empty columns on both sides", ',file,seed,,\n,"a, b.png",007,,\n,c.png,1.50,,'],
    ["typed spaces", 'file, seed\n "a, b.png" , 007\nc.png , 1.50 '],
    ["zeros kept by a formula", 'file,seed\n"a, b.png",="007"\nc.png,1.50'],
    ["two files joined", 'file,seed\n"a, b.png",007\nfile,seed\nc.png,1.50'],
    ["Markdown", "```\n| file | seed |\n|---|---|\n| a, b.png | 007 |\n| c.png | 1.50 |\n```\n"],
  ])("is read with %s", (_form, text) => {
    const rows = [
      { file: "a, b.png", seed: "007" },
      { file: "c.png", seed: "1.50" },
    ];
    expect(envs(text)).toEqual(rows);
    expect(envs(text, 'render "$file"')).toEqual(rows);
  });

  it("keeps what is inside quotes, and counts the lines that it spans", () => {
    expect(read('a,b\r\n" one\r\ntwo, ""x"" ",$(id)\r\n3,4').rows).toEqual([
      { line: 2, env: { a: ' one\ntwo, "x" ', b: "$(id)" } },
      { line: 4, env: { a: "3", b: "4" } },
    ]);
  });

  it("does not split a table of one column", () => {
    const rows = [{ prompt: "a cat, sitting" }, { prompt: "a dog, running" }];
    expect(envs('prompt\n"a cat, sitting"\n"a dog, running"')).toEqual(rows);
    expect(envs("prompt\na cat, sitting\na dog, running", 'draw "$prompt"')).toEqual(rows);
    expect(envs("My prompts\n\nprompt\na cat, sitting\na dog, running", 'draw "$prompt"')).toEqual(rows);
  });

  it("finds the header under a row of groups, and says what it left out", () => {
    const { rows, notes } = read("In,Tuning\nfile,seed\na,1", "run $file");
    expect(rows).toEqual([{ line: 3, env: { file: "a", seed: "1" } }]);
    expect(notes).toEqual(["Left out 1 row above the column names: “In, Tuning”."]);
  });

  it("takes the operator's word for the layout", () => {
    expect(envs("a;1\nb;2", "", { headerLine: 0 })).toEqual([
      { column_1: "a", column_2: "1" },
      { column_1: "b", column_2: "2" },
    ]);
    expect(envs("a,b;c\n1,2;3", "", { separator: "," })).toEqual([{ a: "1", b_c: "2;3" }]);
  });

  it("fills a short row, and names it and a row of totals", () => {
    const { rows, notes } = read("a,b\n1,2\n3\nTotal,2");
    expect(rows[1]?.env).toEqual({ a: "3", b: "" });
    expect(notes).toEqual([expect.stringMatching(/^Line 3: too few/), expect.stringMatching(/^Line 4 .* totals/)]);
  });

  it.each([
    ["prompt,seed\na dog,1\na cat, sitting,2\na hen,3", "Line 3 has 3 cells, but line 1 has 2"],
    ["prompt,seed\na dog, running,1\na cat, sitting,2", "Line 2 has 3 cells, but line 1 has 2"],
    ['a,b\n1,2\n"3,4\n5,6', "Line 3 opens a quote that is never closed"],
    ['a,b\n"1" x,2\n"3",4', "Line 2 has text after a cell's closing quote"],
    ["a\nZo\ufffd", "Line 2 has a character that is not UTF-8"],
    ["PK\x03\x04\0", "This is not UTF-8 text"],
  ])("refuses %j", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

it("gives each column a variable of its own, and none that a task relies on", () => {
  const names = {
    "Input File": "input_file_2",
    input_file: "input_file",
    SEED: "SEED",
    "Größe (px)": "grosse_px",
    名前: "column_5",
    "2nd": "column_2nd",
    PATH: "path",
    HOME: "home",
    TASK_ID: "task_id",
    LD_PRELOAD: "ld_preload",
  };
  expect(variableNames(Object.keys(names))).toEqual(Object.values(names));
  expect(variableNames(["a", "a", "a_2", ""])).toEqual(["a", "a_3", "a_2", "column_4"]);
});

describe("a template", () => {
  const table = read("Input File;seed;lr;note\na b.png;1;0,5;\nc.png;2;0,1;x");
  const warnings = (template) => templateWarnings(template, table, ["HF_TOKEN"]);

  it.each([
    'run "$input_file" $seed > "$TASK_DIR/$TASK_ID" $HOME $HF_TOKEN',
    'out=x; for n in 1; do run "$(basename "$input_file")" $out $n \\$other; done # it\'s $gone',
    `run "\${note:-none}" \${steps:-20} | awk '{print $NF}'`,
  ])("draws no warning: %s", (template) => expect(warnings(template)).toEqual([]));

  it.each([
    ["run $seed $model", "$model is not a column, so it is empty"],
    ["run $seed $TASK_NAME", "$TASK_NAME is not a column"],
    ['run "$Input_File"', "The column “Input File” is $input_file"],
    ["run {{ seed }}", '{{ seed }} is not replaced. Write "$seed"'],
    ["run $input_file", "Line 2: $input_file has a space"],
    ["run '$seed'", "between single quotes"],
    ['run "$note"', "Line 2: $note is empty"],
    ["run $lr", "Line 2 and 1 more: $lr is passed with its comma, as 0,5"],
    ['run "$seed', "never closed"],
    ["run “$seed”", "curly quote"],
    ["run", "names no column"],
  ])("warns of %s", (template, words) => expect(warnings(template)).toEqual([expect.stringContaining(words)]));

  it("names what a spreadsheet left in place of a value", () => {
    expect(templateWarnings('run "$id"', read("id\n#REF!\n1.23E+17"), [])).toEqual([
      "Line 2: $id is the spreadsheet's error #REF!.",
      "Line 3: $id is 1.23E+17, which a spreadsheet may have rounded.",
    ]);
  });

  it("doubts a header that looks like a value", () => {
    expect(templateWarnings("", read("a.png\nb.png"), [])).toEqual([expect.stringContaining("“a.png” is taken as")]);
  });
});

describe("pasted lines", () => {
  it("are one command each, without comments, and joined after a backslash", () => {
    expect(readCommandLines("\ufeff# first\r\n echo a, b \r\n\r\nrun \\\r\n  --fast\r\necho \\\\\r\nlast")).toEqual({
      commands: [
        { line: 2, command: "echo a, b" },
        { line: 4, command: "run \\\n  --fast" },
        { line: 6, command: "echo \\\\" },
        { line: 7, command: "last" },
      ],
      notes: ["Left out 1 comment line."],
    });
  });

  it("are named if a shell would misread them", () => {
    expect(readCommandLines(`echo "it's"\necho it's\nrun –fast`).notes).toEqual([
      expect.stringMatching(/^Line 2: a quote is never closed/),
      expect.stringMatching(/^Line 3: a curly quote, a long dash/),
    ]);
  });
});

it.each([
  ["a cell that ends in its column's name", "image\ncat, image\ndog, photo", '"$image"', { image: "cat, image" }],
  ["a column with no Latin name", "Текст\nкот, сидит\nпёс, бежит", '"$column_1"', { column_1: "кот, сидит" }],
  [
    "a cell like a workload's variable",
    "name,kind\na,model\nb,home",
    '"$MODEL" ~ "$HOME"',
    { name: "a", kind: "model" },
  ],
  ["a cell of dashes", "sep,x\n---,\na,1", "", { sep: "---", x: "" }],
])("the first row is kept, with %s", (_form, text, template, first) => {
  expect(envs(text, template)).toEqual([first, expect.anything()]);
});

it("pasted lines go on after an operator, and a block is warned of", () => {
  const { commands, notes } = readCommandLines("a &&\n b ||\n c\nfor x in 1; do\ncat <<EOF\necho done");
  expect(commands[0].command).toBe("a &&\n b ||\n c");
  expect(notes).toEqual([expect.stringContaining("Line 4 and 1 more: a block seems to begin")]);
});
