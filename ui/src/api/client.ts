import type {
  CheckRequest,
  CleanRequest,
  Download,
  Draft,
  Edited,
  Failure,
  FileId,
  InputFile,
  KeptDraft,
  LinesRequest,
  Made,
  Operation,
  Preview,
  PreviewRequest,
  RunCheck,
  Session,
  SheetFormat,
  SomeLines,
  Test,
  TestRequest,
  WriteOutcome,
  WriteRequest,
} from "./types";

export const token = new URLSearchParams(location.search).get("token") ?? "";

export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

async function call<T>(method: string, route: string, body?: object, signal?: AbortSignal): Promise<T> {
  const isFile = body instanceof Blob;
  const response = await fetch(`/api/${route}`, {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Error(
      "flatmill does not answer. If it was stopped, start it again as before: it has your job as it was then, without any later edit.",
    );
  });
  if (!response.ok) throw new Refused(((await response.json()) as Failure).error, response.status);
  return response.json();
}

/** A link cannot send a header, so a download carries the token in its address. */
async function download(route: string, body: object, signal?: AbortSignal): Promise<void> {
  const { url } = await call<Download>("POST", route, body, signal);
  Object.assign(document.createElement("a"), {
    href: `${url}?${new URLSearchParams({ token })}`,
    download: "",
  }).click();
}

export const api = {
  session: () => call<Session>("GET", "session"),
  upload: (file: File, rejects: string) =>
    call<InputFile>("POST", `files?${new URLSearchParams({ name: file.name, rejects })}`, file),
  file: (file: FileId) => call<InputFile>("GET", `files/${file}`),
  copy: (file: FileId, isRejects: boolean, reasons?: FileId) =>
    call<InputFile>("POST", "copies", { file, isRejects, reasons }),
  forget: (file: FileId) => call("DELETE", `files/${file}`),
  infer: (file: FileId, encoding?: string) => call<Made>("POST", "infer", { file, encoding }),
  import: (file: FileId, from?: string, encoding?: string) => call<Made>("POST", "import", { file, from, encoding }),
  layout: (name: string) => call<Made>("GET", `layouts/${encodeURIComponent(name)}`),
  edit: (toml: string, operations: Operation[]) => call<Edited>("POST", "edit", { toml, operations }),
  preview: (request: PreviewRequest) => call<Preview>("POST", "preview", request),
  lines: (request: LinesRequest, signal: AbortSignal) => call<SomeLines>("POST", "lines", request, signal),
  check: (request: CheckRequest) => call<RunCheck>("POST", "check", request),
  startTest: (request: TestRequest) => call<Test>("POST", "tests", request),
  test: (id: number) => call<Test>("GET", `tests/${id}`),
  cancelTest: (id: number) => call<Test>("DELETE", `tests/${id}`),
  downloadClean: (id: number, request: CleanRequest, signal: AbortSignal) =>
    download(`tests/${id}/clean`, request, signal),
  downloadRejects: (id: number) => download(`tests/${id}/rejects`, {}),
  downloadSheet: (id: number, format: SheetFormat, signal: AbortSignal) =>
    download(`tests/${id}/sheet`, { format }, signal),
  write: (request: WriteRequest, signal: AbortSignal) => call<WriteOutcome>("POST", "write", request, signal),
  downloadWritten: (part: "file" | "rejects", request: WriteRequest, signal: AbortSignal) =>
    download(`write/${part}`, request, signal),
  downloadWrittenSheet: (rejectSheet: SheetFormat, request: WriteRequest, signal: AbortSignal) =>
    download("write/sheet", { ...request, rejectSheet }, signal),
  downloadJob: (toml: string) => download("job", { toml }),
  keepDraft: (id: number, draft: KeptDraft | null, replaces?: number) =>
    call("POST", "drafts", { id, draft, replaces }),
  save: (draft: Draft, overwrite: boolean) => call<{ version: string }>("POST", "save", { ...draft, overwrite }),
};
