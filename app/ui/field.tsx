"use client";
import clsx from "clsx";
import { createContext, type ReactNode, use, useId } from "react";

const FieldContext = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>({});

/** The attributes that tie a control to the Field around it. */
export const useFieldProps = () => use(FieldContext);

export type FieldProps = {
  label: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
  className?: string;
  children: ReactNode;
};

/** Labels the one Input, Textarea or Select inside it. An error takes the place of the hint. */
export function Field({ label, hint, error, className, children }: FieldProps) {
  const id = useId();
  const noteId = error || hint ? `${id}-note` : undefined;
  return (
    <div className={clsx("flex min-w-0 flex-col gap-1.5", className)}>
      <label htmlFor={id} className="font-medium text-xs">
        {label}
      </label>
      <FieldContext value={{ id, "aria-describedby": noteId, "aria-invalid": error ? true : undefined }}>
        {children}
      </FieldContext>
      {noteId && (
        <p
          id={noteId}
          role={error ? "alert" : undefined}
          className={clsx("wrap-anywhere text-xs", error ? "text-danger" : "text-muted")}
        >
          {error || hint}
        </p>
      )}
    </div>
  );
}
