import type {
  CleanRequest,
  Download,
  Edited,
  Failure,
  FileId,
  InputFile,
  Made,
  Operation,
  Preview,
  PreviewRequest,
  Session,
  Test,
} from "./types";

const token = new URLSearchParams(location.search).get("token") ?? "";

export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

async function call<T>(method: string, route: string, body?: object): Promise<T> {
  const isFile = body instanceof Blob;
  const response = await fetch(`/api/${route}`, {
    method,
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("flatmill does not answer. If it was stopped, copy the job's TOML before you close this page.");
  });
  if (!response.ok) throw new Refused(((await response.json()) as Failure).error, response.status);
  return response.json();
}

/** A link cannot send a header, so a download carries the token in its address. */
async function download(route: string, body: object): Promise<void> {
  const { url } = await call<Download>("POST", route, body);
  Object.assign(document.createElement("a"), {
    href: `${url}?${new URLSearchParams({ token })}`,
    download: "",
  }).click();
}

export const api = {
  session: () => call<Session>("GET", "session"),
  upload: (file: File) => call<InputFile>("POST", `files?name=${encodeURIComponent(file.name)}`, file),
  forget: (file: FileId) => call("DELETE", `files/${file}`),
  infer: (file: FileId, encoding?: string) => call<Made>("POST", "infer", { file, encoding }),
  import: (file: FileId, from?: string, encoding?: string) => call<Made>("POST", "import", { file, from, encoding }),
  layout: (name: string) => call<Made>("GET", `layouts/${encodeURIComponent(name)}`),
  edit: (toml: string, operations: Operation[]) => call<Edited>("POST", "edit", { toml, operations }),
  preview: (request: PreviewRequest) => call<Preview>("POST", "preview", request),
  startTest: (toml: string, file: FileId) => call<Test>("POST", "tests", { toml, file }),
  test: (id: number) => call<Test>("GET", `tests/${id}`),
  cancelTest: (id: number) => call<Test>("DELETE", `tests/${id}`),
  downloadClean: (id: number, request: CleanRequest) => download(`tests/${id}/clean`, request),
  downloadRejects: (id: number) => download(`tests/${id}/rejects`, {}),
  downloadJob: (toml: string) => download("job", { toml }),
  save: (toml: string, overwrite: boolean) => call<{ path: string }>("POST", "save", { toml, overwrite }),
};
