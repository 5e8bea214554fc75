import { useState } from "react";
import { plural } from "@/app/_lib/format";
import { Field } from "@/app/ui/field";
import { Notice } from "@/app/ui/notice";
import { Select } from "@/app/ui/select";
import { Textarea } from "@/app/ui/textarea";
import { UploadButton } from "@/app/ui/upload-button";
import { MAX_LIST_BYTES, type Machine, readMachineList } from "./machine-list";

const SKIPPED_SHOWN = 50;

/** An upload lands in the text box, where it can be read and mended before anything is banned. */
export default function MachineListField({ onRead }: { onRead: (machines: Machine[]) => void }) {
  const [fileError, setFileError] = useState<string>();
  const [{ text, chosen, list }, setReading] = useState({ text: "", chosen: "", list: readMachineList("") });
  const { machines, skipped, column, choices } = list;

  /** A column is chosen for one text only. */
  function change(text: string, chosen = "") {
    const list = readMachineList(text, chosen);
    setFileError(undefined);
    setReading({ text, chosen, list });
    onRead(list.machines);
  }

  const found = `${plural(machines.length, "machine")} found${column ? ` in the column “${column}”` : ""}.`;
  return (
    <>
      <Field
        label="Machine ids"
        error={fileError ?? list.error}
        hint={text.trim() ? found : "Separated by commas, spaces or lines, or a table with a machine id column."}
      >
        <Textarea
          rows={5}
          value={text}
          spellCheck={false}
          placeholder="10234, 18877"
          className="font-mono"
          onChange={change}
        />
      </Field>
      {choices && (
        <Field label="Column of machine ids">
          <Select value={chosen} options={[["", "Choose one"], ...choices]} onChange={(value) => change(text, value)} />
        </Field>
      )}
      <UploadButton
        accept=".csv,.tsv,.txt,.json,text/*"
        maxBytes={MAX_LIST_BYTES}
        onText={(text) => change(text)}
        onError={setFileError}
        className="md:self-start"
      />
      {skipped.length > 0 && (
        <Notice tone="warn" title={`Skipped ${plural(skipped.length, "entry", "entries")}:`}>
          <ul aria-label="Skipped" className="text-xs">
            {skipped.slice(0, SKIPPED_SHOWN).map((note, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: notes can repeat, and hold no state
              <li key={index}>{note}</li>
            ))}
            {skipped.length > SKIPPED_SHOWN && <li>and {skipped.length - SKIPPED_SHOWN} more</li>}
          </ul>
        </Notice>
      )}
    </>
  );
}
