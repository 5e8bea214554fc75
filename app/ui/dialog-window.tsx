"use client";
import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button";
import { Form } from "./form";
import { IconButton } from "./icon-button";

export type DialogProps = {
  open?: boolean;
  onClose: () => void;
  title: string;
  description?: ReactNode;
  /** Buttons, kept in view while the body scrolls. */
  footer?: ReactNode;
  /** Ends the footer with a button that closes the dialog. */
  done?: boolean;
  /** Makes the dialog a form, with Cancel and this button as its footer. `locked` disables Cancel. */
  submit?: {
    label: string;
    cancelLabel?: string;
    run: () => void;
    danger?: boolean;
    loading?: boolean;
    disabled?: boolean;
    locked?: boolean;
  };
  size?: "md" | "lg";
  children?: ReactNode;
};

export default function DialogWindow({
  onClose,
  title,
  description,
  footer,
  done,
  submit,
  size,
  children,
}: DialogProps) {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  const pressedOutside = useRef(false);
  const Body = submit ? Form : "div";
  const buttons = submit ? (
    <>
      {/* What has been sent cannot be called back. */}
      <Button onClick={onClose} disabled={submit.locked}>
        {submit.loading ? "Stop waiting" : (submit.cancelLabel ?? "Cancel")}
      </Button>
      <Button
        type="submit"
        variant={submit.danger ? "danger" : "primary"}
        loading={submit.loading}
        disabled={submit.disabled}
      >
        {submit.label}
      </Button>
    </>
  ) : (
    footer
  );
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay
          data-dialog
          onPointerDown={({ target, currentTarget }) => {
            pressedOutside.current = target === currentTarget;
          }}
          onClick={({ target, currentTarget }) => pressedOutside.current && target === currentTarget && onClose()}
          className="fixed inset-0 z-40 flex items-end justify-center bg-scrim md:items-start md:px-6 md:pt-[10vh]"
        >
          <Dialog.Content
            {...(!description && { "aria-describedby": undefined })}
            // It closes on the click instead, since a press does not tell whether it is the second of two.
            onPointerDownOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => opener?.focus({ preventScroll: true })}
            className={clsx(
              "relative flex max-h-[90dvh] w-full animate-appear flex-col rounded-t-2xl border bg-surface pb-[env(safe-area-inset-bottom)] shadow-pop outline-none md:max-h-[80vh] md:rounded-xl",
              size === "lg" ? "md:max-w-3xl" : "md:max-w-lg",
            )}
          >
            <div className="wrap-anywhere py-4 pr-14 pl-5">
              <Dialog.Title className="font-semibold text-[15px]">{title}</Dialog.Title>
              {description && <Dialog.Description className="mt-1 text-muted">{description}</Dialog.Description>}
            </div>
            <Body className="flex min-h-0 flex-col" onSubmit={submit?.run}>
              {children && <div className="flex flex-col gap-4 overflow-y-auto px-5 pt-0.5 pb-5">{children}</div>}
              {(buttons || done) && (
                <div className="flex flex-wrap justify-end gap-2 border-t px-5 py-3 max-md:*:grow">
                  {buttons}
                  {done && (
                    <Button variant="primary" onClick={onClose}>
                      Done
                    </Button>
                  )}
                </div>
              )}
            </Body>
            <IconButton
              label="Close"
              icon={X}
              onClick={onClose}
              className="absolute top-1 right-1 md:top-3 md:right-3"
            />
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
