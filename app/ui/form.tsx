import type { ComponentProps } from "react";

/** Submits without leaving the page, and without submitting a form that a dialog was opened from. */
export function Form({ onSubmit, ...props }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit?: () => void }) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit?.();
      }}
    />
  );
}
