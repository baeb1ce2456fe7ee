/** The calls of the command that do the same as the page. */
import type { WriteRequest } from "../api/types";
import { saving } from "../state/saving";
import { useStore } from "../state/store";

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const path = (name: string): string => quoted(name.startsWith("-") ? `./${name}` : name);

const option = (name: string, value: string | undefined): string[] =>
  value === undefined ? [] : [`--${name}${value.startsWith("-") ? "=" : " "}${quoted(value)}`];

/** How a command names the job with this text, and what must be done before it can. */
export function useJobName(toml: string, builtIn: string | null): { job: string; first: string } {
  const { path, toml: saved } = useStore(saving);
  const isSaved = path !== null && saved === toml;
  return {
    job: (isSaved ? path : builtIn) ?? path ?? "job.toml",
    first: isSaved || builtIn ? "" : `${path === null ? "Download" : "Save"} the job first.`,
  };
}

export const checkCommand = (job: string, file: string, isStrict: boolean): string =>
  `flatmill check ${path(job)} ${path(file)}${isStrict ? " --strict" : ""}`;

export function writeCommand(request: WriteRequest, job: string, table: string, output: string): string {
  return [
    // In an output's path, a single brace would start a word such as {input}.
    `flatmill write ${path(job)} ${path(table)} -o ${path(output.replaceAll("{", "{{"))}`,
    ...option("record", request.record),
    ...option("sheet", request.sheet),
    ...option("table-encoding", request.tableEncoding),
    ...option("max-rejects", request.maxRejects),
    ...request.set.flatMap(([name, value]) => option("set", `${name}=${value}`)),
  ].join(" ");
}
