/** What the manager takes for granted about Vast, in the order in which a trial meets it. */
const ASSUMPTIONS = {
  search: "Narrowing by price finds the cheapest offer",
  quote: "An offer can be quoted by its id",
  create: "A create answers with the new instance's id",
  list: "The list shows it, with its label and variables",
  price: "It costs no more than its quote",
  boot: "It comes to read `running`",
  register: "Its onstart runs, knows its id, and reaches the manager",
  logs: "Its container's log can be fetched",
  stop: "After a stop it reads `exited` or `stopped`",
  start: "After a start it reads `running` again",
  restart: "Its onstart runs again at that start",
  destroy: "A destroy is accepted",
  confirm: "Once destroyed, it is neither shown nor listed",
};
export type Step = keyof typeof ASSUMPTIONS;

export interface TrialFinding {
  step: Step;
  assumption: string;
  status: "held" | "broken" | "untested";
  detail: string;
}

export type Findings = ReturnType<typeof createFindings>;

export function createFindings(onFinding: (finding: TrialFinding) => void) {
  const noted = new Map<Step, TrialFinding>();
  const untested = (step: Step): TrialFinding => ({
    step,
    assumption: ASSUMPTIONS[step],
    status: "untested",
    detail: "",
  });
  return {
    note(step: Step, status: TrialFinding["status"], detail: string) {
      const finding = { ...untested(step), status, detail };
      noted.set(step, finding);
      onFinding(finding);
    },
    all: () => (Object.keys(ASSUMPTIONS) as Step[]).map((step) => noted.get(step) ?? untested(step)),
  };
}
