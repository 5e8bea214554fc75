export class FilterError extends Error {
  override name = "FilterError";
  readonly clause: string;

  constructor(clause: string, problem: string) {
    super(`Filter clause "${clause}": ${problem}`);
    this.clause = clause;
  }
}
