import { useMemo, useState } from "react";
import { useSettled } from "@/app/_lib/use-settled";
import { readCommandLines } from "../../_input/command-lines";
import { type DraftTask, requireWithinLimits } from "../../_input/draft";
import { readTable } from "../../_input/table";
import { findLayout, type Layout } from "../../_input/table-layout";
import { columnsWanted, templateWarnings } from "../../_input/template-warnings";
import { attempt, readableText } from "../../_input/text";
import { LONG_TEXT, type Source } from "./source-field";

const EMPTY: Source = { text: "" };

/** What was typed or uploaded, and the tasks that it makes. `given` names the workload's own variables. */
export function useDraft(given: string[], alreadyInBatch: number) {
  const [kind, setKind] = useState<"lines" | "table">("lines");
  const [lines, setLines] = useState(EMPTY);
  const [sheet, setSheet] = useState(EMPTY);
  const [typed, setTemplate] = useState("");
  const [chosen, choose] = useState<Partial<Layout>>({});
  // Going through 100,000 rows at each key would make typing lag.
  const settled = useSettled(typed);
  const template = sheet.text.length > LONG_TEXT ? settled : typed;

  const commands = useMemo(() => attempt(() => readCommandLines(lines.text)), [lines]);
  const text = useMemo(() => attempt(() => readableText(sheet.text)), [sheet]);
  const layout = useMemo(
    () => findLayout(text.value ?? "", columnsWanted(template, given), chosen),
    [text, template, given, chosen],
  );
  const { separator, headerLine } = layout;
  const table = useMemo(
    () => attempt(() => readTable(text.value ?? "", { separator, headerLine })),
    [text, separator, headerLine],
  );

  const read = useMemo((): { tasks: DraftTask[]; warnings: string[]; error?: string } => {
    if (kind === "lines")
      return { tasks: commands.value?.commands ?? [], warnings: commands.value?.notes ?? [], error: commands.error };
    if (!table.value?.rows.length) return { tasks: [], warnings: [], error: text.error ?? table.error };
    return {
      tasks: table.value.rows.map((row) => ({ ...row, command: template.trim() })),
      warnings: [...table.value.notes, ...templateWarnings(template, table.value, given)],
    };
  }, [kind, commands, text, table, template, given]);
  const excess = useMemo(() => attempt(() => requireWithinLimits(read.tasks, alreadyInBatch)), [read, alreadyInBatch]);
  const error = read.error ?? excess.error;

  return {
    kind: { value: kind, onChange: setKind },
    lines: { source: lines, onChange: setLines },
    template: { value: typed, onChange: setTemplate },
    sheet: {
      source: sheet,
      onChange(next: Source) {
        // A layout is chosen for one table, and outlasts only edits to it.
        if (next.name || !next.text) choose({});
        setSheet(next);
      },
    },
    layout: { ...layout, choose: (choice: Partial<Layout>) => choose({ ...chosen, ...choice }) },
    columns: kind === "table" ? (table.value?.columns ?? []) : [],
    ...read,
    error,
    isReady: !error && Boolean(read.tasks[0]?.command) && template === typed,
    isDirty: Boolean(lines.text || sheet.text || typed),
  };
}
export type Draft = ReturnType<typeof useDraft>;
