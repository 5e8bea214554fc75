import { formatNumber, plural } from "@/app/_lib/format";
import { Notice } from "@/app/ui/notice";
import { Section } from "@/app/ui/section";
import type { DraftTask } from "../../_input/draft";
import type { Draft } from "./use-draft";

const FIRST = 4;
const SHOWN_LENGTH = 300;

const cut = (text: string) => (text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text);

/** The first tasks, and the last, since that is where a sheet keeps its totals and footnotes. */
export function Preview({ draft: { tasks, columns, warnings, error } }: { draft: Draft }) {
  const hidden = tasks.length - FIRST - 1;
  const row = (task: DraftTask) => <PreviewRow key={task.line} task={task} />;
  return (
    <Section title="Preview" flush actions={<span role="status">{plural(tasks.length, "task")}</span>}>
      {warnings.length > 0 && (
        <Notice tone="warn" className="m-3">
          <ul aria-label="Warnings" className="flex flex-col gap-1">
            {warnings.map((warning) => (
              <li key={warning}>{warning}</li>
            ))}
          </ul>
        </Notice>
      )}
      {columns.length > 0 && (
        <ul aria-label="Variables" className="flex flex-wrap gap-1.5 border-b px-4 py-3 text-xs">
          {columns.map(({ header, variable }) => (
            <li key={variable} className="wrap-anywhere rounded border px-1.5 py-0.5">
              {header !== variable && <span className="text-muted">{cut(header) || "No name"} → </span>}
              <code>${variable}</code>
            </li>
          ))}
        </ul>
      )}
      {tasks.length === 0 ? (
        <p className="px-4 py-3 text-muted">
          {error
            ? "The input cannot be read yet."
            : columns.length > 0
              ? "There is no row below the column names."
              : "The first tasks will show here."}
        </p>
      ) : (
        <ol aria-label="First tasks" className="divide-y text-xs">
          {tasks.slice(0, FIRST).map(row)}
          {hidden > 0 && <li className="px-4 py-2 text-muted">{formatNumber(hidden)} more</li>}
          {tasks.length > FIRST && tasks.slice(-1).map(row)}
        </ol>
      )}
    </Section>
  );
}

function PreviewRow({ task: { line, command, env } }: { task: DraftTask }) {
  return (
    <li className="flex gap-3 px-4 py-2">
      <span className="min-w-12 shrink-0 text-muted">Line {line}</span>
      <code className="wrap-anywhere flex min-w-0 flex-wrap gap-x-3 whitespace-pre-wrap">
        {env
          ? Object.entries(env).map(([name, value]) => (
              <span key={name}>
                <span className="text-muted">{name}=</span>
                {cut(value)}
              </span>
            ))
          : cut(command)}
      </code>
    </li>
  );
}
