/** A check throws this when it has used up its steps. */
export class OverBudget extends Error {}

/** Counts a check's work. A step is about what it takes to try one character against a pattern. */
export class WorkBudget {
  constructor(private steps: number) {}

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps < 0) throw new OverBudget();
  }
}
