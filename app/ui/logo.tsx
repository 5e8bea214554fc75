export function Logo() {
  return (
    <span className="flex items-center gap-2 whitespace-nowrap font-semibold normal-nums tracking-tight">
      <span aria-hidden className="size-5.5 bg-[url(/icon.svg)] bg-contain" />
      vast-manager
    </span>
  );
}
