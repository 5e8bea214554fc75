import { Plus, Trash2 } from "lucide-react";
import { type KeyboardEvent, useRef } from "react";
import { Button } from "@/app/ui/button";
import { Checkbox } from "@/app/ui/checkbox";
import { IconButton } from "@/app/ui/icon-button";
import { Input } from "@/app/ui/input";
import { Section } from "@/app/ui/section";
import { Textarea } from "@/app/ui/textarea";
import { type Draft, type Errors, type Variable, type VariableKey, variablesOf } from "./draft";

type VariablesProps = { draft: Draft; errors: Errors; onEdit: (edit: Partial<Draft>) => void };

/** A line break that slips into a hidden value cannot be seen, so it takes Shift+Enter. */
function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function Variables({ draft, errors, onEdit }: VariablesProps) {
  const variables = variablesOf(draft);
  const added = useRef(0);
  function add() {
    const key: VariableKey = `env.+${++added.current}`;
    onEdit({ [key]: { key, name: "", value: "", secret: true, stored: false } });
  }
  const edit = (key: VariableKey, change: Partial<Variable>) =>
    onEdit({ [key]: { ...draft[key], ...change } as Variable });

  return (
    <Section
      title="Environment"
      description="A secret can be replaced but never read back. A machine's host can read every variable."
      actions={
        <Button size="sm" icon={Plus} onClick={add}>
          Add variable
        </Button>
      }
    >
      {variables.length === 0 && (
        <p className="text-muted">None. The manager adds VAST_MANAGER_URL, VAST_MANAGER_TOKEN and MIN_RATE itself.</p>
      )}
      <div className="flex flex-col gap-4 sm:gap-2">
        {variables.map(({ key, name, value, secret, stored }, index) => {
          const error = errors[key];
          return (
            <fieldset
              key={key}
              aria-label={`Variable ${index + 1}`}
              className="grid min-w-0 grid-cols-[1fr_auto_auto] items-start gap-2 sm:grid-cols-[2fr_3fr_auto_auto]"
            >
              <Input
                aria-label="Name"
                aria-invalid={error ? true : undefined}
                placeholder="NAME"
                value={name}
                // A stored secret is kept by its name.
                readOnly={stored}
                spellCheck={false}
                autoComplete="off"
                className="font-mono md:text-xs"
                onChange={(name) => edit(key, { name })}
              />
              {/* A text area, since an input would drop the line breaks of a pasted key. */}
              <Textarea
                aria-label="Value"
                rows={1}
                placeholder={stored ? "Stored. Type to replace" : name ? "Empty" : "Value"}
                value={value}
                spellCheck={false}
                autoCapitalize="none"
                autoComplete="off"
                className={`field-sizing-content max-h-40 min-h-11 resize-none font-mono max-md:py-2 max-sm:order-1 max-sm:col-span-full md:min-h-8 md:py-1.25 md:text-xs md:leading-5 ${secret && value ? "not-focus:[-webkit-text-security:disc]" : ""}`}
                onChange={(value) => edit(key, { value: stored && !value.trim() ? "" : value })}
                onKeyDown={submitOnEnter}
              />
              <Checkbox
                label="Secret"
                checked={secret}
                onChange={(secret) => edit(key, { secret })}
                className="px-1 md:mt-0.5"
              />
              <IconButton
                label={`Remove ${name || "this variable"}`}
                icon={Trash2}
                onClick={() => onEdit({ [key]: undefined })}
                className="md:mt-0.5"
              />
              {error && (
                <p role="alert" className="order-2 col-span-full text-danger text-xs">
                  {error}
                </p>
              )}
            </fieldset>
          );
        })}
      </div>
    </Section>
  );
}
