import type { LucideIcon } from "lucide-react";
import { Button, type ButtonProps } from "./button";

export function IconButton({ label, ...props }: Omit<ButtonProps, "children"> & { label: string; icon: LucideIcon }) {
  return <Button variant="ghost" size="square" aria-label={label} title={label} {...props} />;
}
