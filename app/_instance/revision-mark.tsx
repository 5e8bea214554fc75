import { FlaskConical, History } from "lucide-react";
import type { InstanceView } from "@/server/core/fleet/view";

const MARKS = {
  trial: { word: "On trial", icon: FlaskConical, color: "text-info" },
  outdated: { word: "Outdated", icon: History, color: "text-warn" },
};

export const revisionMarkOf = ({ trial, outdated }: InstanceView) =>
  trial ? MARKS.trial : outdated ? MARKS.outdated : null;

export function RevisionMark({ instance }: { instance: InstanceView }) {
  const mark = revisionMarkOf(instance);
  if (!mark) return null;
  return (
    <span
      role="img"
      aria-label={mark.word}
      title={`${mark.word}: revision ${instance.revision}`}
      className={mark.color}
    >
      <mark.icon className="size-3" />
    </span>
  );
}
