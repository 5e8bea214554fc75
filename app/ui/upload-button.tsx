import { Upload } from "lucide-react";
import { useRef } from "react";
import { formatBytes } from "@/app/_lib/format";
import { Button } from "./button";

type UploadButtonProps = {
  accept: string;
  maxBytes: number;
  onText: (text: string, fileName: string) => void;
  onError: (message: string) => void;
  className?: string;
};

/** Reads a text file in the browser. Nothing is sent. */
export function UploadButton({ accept, maxBytes, onText, onError, className }: UploadButtonProps) {
  const picker = useRef<HTMLInputElement>(null);

  async function read(file: File | undefined) {
    if (!file) return;
    if (file.size > maxBytes) return onError(`${file.name} is over ${formatBytes(maxBytes)}.`);
    await file.text().then(
      (text) => onText(text, file.name),
      () => onError(`${file.name} could not be read.`),
    );
  }

  return (
    <>
      <Button icon={Upload} onClick={() => picker.current?.click()} className={className}>
        Upload a file
      </Button>
      <input
        ref={picker}
        hidden
        type="file"
        accept={accept}
        onChange={(event) => {
          void read(event.target.files?.[0]);
          event.target.value = "";
        }}
      />
    </>
  );
}
