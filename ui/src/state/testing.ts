/** The run over the whole file. */
import { api } from "../api/client";
import type { FileId, Test } from "../api/types";
import { settled } from "./editor";
import { files } from "./files";
import { complain } from "./notices";
import { Store } from "./store";
import { view } from "./view";

const POLL_MS = 120;

export const testing = new Store({ test: null as Test | null, toml: "", file: null as FileId | null });

let latest = 0;

export async function runTest(): Promise<void> {
  const mine = ++latest;
  const { file } = files.now;
  view.set({ station: "test" });
  testing.set({ test: null });
  if (!file) return;
  try {
    const toml = await settled();
    let test = await api.startTest(toml, file.id);
    while (mine === latest) {
      testing.set({ test, toml, file: file.id });
      if (test.state !== "running") break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      test = await api.test(test.id);
    }
  } catch (error) {
    if (mine === latest) complain(error);
  }
}

export const cancelTest = (test: Test) => api.cancelTest(test.id).catch(complain);
