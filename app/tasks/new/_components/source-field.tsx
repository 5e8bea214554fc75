import { FileText, X } from "lucide-react";
import { useState } from "react";
import { formatNumber } from "@/app/_lib/format";
import { Button } from "@/app/ui/button";
import { Field } from "@/app/ui/field";
import { Textarea } from "@/app/ui/textarea";
import { UploadButton } from "@/app/ui/upload-button";
import { MAX_BYTES } from "../../_input/draft";

/** A browser takes seconds to lay out a text box that holds much more. */
export const LONG_TEXT = 100_000;
export const CODE = {
  spellCheck: false,
  autoCapitalize: "none",
  autoComplete: "off",
  className: "font-mono md:text-xs md:leading-5",
};

/** `name` is that of the file, until the text is edited. */
export type Source = { text: string; name?: string };

type SourceFieldProps = {
  label: string;
  hint: string;
  placeholder: string;
  accept: string;
  error: string | undefined;
  source: Source;
  onChange: (source: Source) => void;
};

/** Typed, pasted or uploaded text. An upload lands in the box, where it can be mended, unless it is very long. */
export function SourceField({ label, hint, placeholder, accept, error, source, onChange }: SourceFieldProps) {
  const [fileError, setFileError] = useState<string>();
  const isLong = source.text.length > LONG_TEXT;
  function change(text: string, name?: string) {
    setFileError(undefined);
    onChange({ text, name });
  }
  return (
    <div className="flex flex-col gap-2">
      <Field label={label} hint={hint} error={fileError ?? error}>
        {isLong ? (
          <p className="wrap-anywhere flex items-center gap-2 rounded-md border bg-subtle p-3">
            <FileText />
            {source.name ?? "Pasted text"}: {formatNumber(source.text.length)} characters, too long to edit here
          </p>
        ) : (
          <Textarea
            {...CODE}
            rows={8}
            wrap="off"
            placeholder={placeholder}
            value={source.text}
            onChange={(text) => change(text)}
            onPaste={(event) => {
              const pasted = event.clipboardData.getData("text/plain");
              if (pasted.length <= LONG_TEXT) return;
              event.preventDefault();
              const { value, selectionStart, selectionEnd } = event.currentTarget;
              change(value.slice(0, selectionStart) + pasted + value.slice(selectionEnd));
            }}
          />
        )}
      </Field>
      <div className="flex gap-2 max-md:*:grow">
        <UploadButton accept={accept} maxBytes={MAX_BYTES} onText={change} onError={setFileError} />
        {isLong && (
          <Button icon={X} onClick={() => change("")}>
            Remove
          </Button>
        )}
      </div>
    </div>
  );
}
