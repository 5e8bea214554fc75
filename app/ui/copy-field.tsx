import { CopyButton } from "./copy-button";

/** Text to be taken elsewhere, such as a new token. */
export function CopyField({ label, text }: { label: string; text: string }) {
  return (
    <figure aria-label={label} className="flex flex-col gap-1.5">
      <figcaption className="font-medium text-xs">{label}</figcaption>
      <div className="flex items-start rounded-md border bg-subtle md:p-0.5">
        <code className="min-w-0 grow select-all self-center whitespace-pre-wrap break-all px-2 py-1.5 text-xs">
          {text}
        </code>
        <CopyButton text={text} what={label} />
      </div>
    </figure>
  );
}
