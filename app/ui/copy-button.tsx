"use client";
import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { copyText } from "@/app/_lib/copy";
import { Button } from "./button";
import { IconButton } from "./icon-button";

/** `what` names the text: "SSH command". With children it is a full button, otherwise an icon. */
export function CopyButton({ text, what, children }: { text: string; what: string; children?: ReactNode }) {
  const copy = () => copyText(text, what);
  if (!children) return <IconButton label={`Copy ${what}`} icon={Copy} onClick={copy} />;
  return (
    <Button icon={Copy} onClick={copy}>
      {children}
    </Button>
  );
}
