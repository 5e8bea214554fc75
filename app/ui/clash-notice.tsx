import { Notice } from "./notice";

/** Takes the labels of the edited fields that someone else has changed since. */
export function ClashNotice({ labels }: { labels: string[] }) {
  if (labels.length === 0) return null;
  return (
    <Notice tone="warn" title={`Someone else has also changed: ${[...new Set(labels)].join(", ")}.`}>
      Saving replaces that with yours.
    </Notice>
  );
}
