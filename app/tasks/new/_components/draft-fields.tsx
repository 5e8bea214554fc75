import { Field } from "@/app/ui/field";
import { Segmented } from "@/app/ui/segmented";
import { Select } from "@/app/ui/select";
import { Textarea } from "@/app/ui/textarea";
import { rowInWords } from "../../_input/table";
import { SEPARATORS, type Separator } from "../../_input/table-rows";
import { CODE, SourceField } from "./source-field";
import type { Draft } from "./use-draft";

const KINDS = [
  { value: "lines", label: "One command a line" },
  { value: "table", label: "Template and table" },
] as const;

export function DraftFields({ draft }: { draft: Draft }) {
  const { separator, headerLine, top, choose } = draft.layout;
  return (
    <div className="flex flex-col gap-4">
      <Segmented label="Kind of input" options={KINDS} {...draft.kind} className="md:self-start" />
      {draft.kind.value === "lines" ? (
        <SourceField
          key="lines"
          label="Commands"
          hint="Each line is a task. It sees $TASK_ID, $TASK_ATTEMPT, $TASK_SLOT and a scratch folder, $TASK_DIR."
          placeholder={"python train.py --seed 1\npython train.py --seed 2"}
          accept=".txt,.sh,text/*"
          error={draft.error}
          {...draft.lines}
        />
      ) : (
        <>
          <Field
            label="Command"
            hint={'Runs once for each row. Cells arrive as environment variables: write "$column".'}
          >
            <Textarea
              {...CODE}
              rows={3}
              placeholder={'python render.py "$input_file" --seed "$seed"'}
              {...draft.template}
            />
          </Field>
          <SourceField
            key="table"
            label="Table"
            hint="CSV, or cells pasted from a spreadsheet, with the columns' names on top."
            placeholder={"input_file,seed\nscene-1.blend,7\nscene-2.blend,8"}
            accept=".csv,.tsv,.txt,text/*"
            error={draft.error}
            {...draft.sheet}
          />
          {top.length > 0 && (
            <div className="grid grid-cols-[8.5rem_minmax(0,1fr)] gap-3">
              <Field label="Separator">
                <Select
                  value={separator}
                  options={Object.entries(SEPARATORS) as [Separator, string][]}
                  onChange={(separator) => choose({ separator })}
                />
              </Field>
              <Field label="Column names">
                <Select
                  value={String(headerLine)}
                  options={[
                    ...top.map((row) => [String(row.line), `Line ${row.line}: ${rowInWords(row)}`] as const),
                    ["0", "No names"],
                  ]}
                  onChange={(line) => choose({ headerLine: Number(line) })}
                />
              </Field>
            </div>
          )}
        </>
      )}
    </div>
  );
}
