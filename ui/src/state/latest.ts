/** Keeps the answer to a question that changes: one request at a time, and an answer that came too late is dropped. */
import { equal } from "../job/tree";
import { complainOfFile } from "./files";
import { Store } from "./store";

export class Latest<Q, A> extends Store<{ question: Q | undefined; answer: A | null; loading: boolean }> {
  constructor(
    private readonly wanted: () => Q | undefined,
    private readonly ask: (question: Q) => Promise<A>,
  ) {
    super({ question: undefined, answer: null, loading: false });
  }

  /** With `again`, it asks even if the question is the same. */
  refresh = async (again = false): Promise<void> => {
    const question = this.wanted();
    if (!question || this.now.loading || (!again && equal(question, this.now.question))) return;
    this.set({ loading: true });
    const answer = await this.ask(question).catch((error) => {
      if (equal(question, this.wanted())) complainOfFile(error);
      return null;
    });
    this.set({ loading: false, ...(equal(question, this.wanted()) && { question, answer }) });
    await this.refresh();
  };
}
