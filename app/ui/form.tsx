import type { ComponentProps } from "react";

/** Submits once for a double click, without leaving the page or submitting a form that it was opened from. */
export function Form({ onSubmit, ...props }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit?: () => void }) {
  return (
    <form
      {...props}
      onClickCapture={(event) => {
        // A mutation reads as pending a moment too late to disable the button for the second click.
        if (event.detail > 1 && (event.target as Element).closest("[type=submit]")) event.preventDefault();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit?.();
      }}
    />
  );
}
