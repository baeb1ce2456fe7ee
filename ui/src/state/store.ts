import { useLayoutEffect, useState } from "preact/hooks";

/** A value that components can follow. */
export class Store<T extends object> {
  private readonly listeners = new Set<() => void>();

  constructor(public now: T) {}

  set(change: Partial<T>): void {
    this.now = { ...this.now, ...change };
    for (const listener of this.listeners) listener();
  }

  follow(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T extends object>(store: Store<T>): T {
  const [, show] = useState(store.now);
  useLayoutEffect(() => {
    show(store.now);
    return store.follow(() => show(store.now));
  }, [store]);
  return store.now;
}
