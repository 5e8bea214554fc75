export interface GpuKind {
  gpuName: string;
  numGpus: number;
}

/** `rate` is the median over its machines. */
export type MeasuredKind = GpuKind & { rate: number; machines: number };

export const modelKey = ({ gpuName }: Pick<GpuKind, "gpuName">) => gpuName.toLowerCase().replaceAll("_", " ").trim();
export const hardwareKey = (kind: GpuKind) => `${kind.numGpus}:${modelKey(kind)}`;
