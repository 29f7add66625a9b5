/** Runs tasks one at a time, in the order that they came. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(task: () => Promise<T>): Promise<T> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Waits for the tasks that have come so far, however they end. */
  async settled(): Promise<void> {
    await this.last;
  }
}
