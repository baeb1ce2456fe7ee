/** The page says what the command would. */
import { expect } from "@playwright/test";
import { fixed, payments, test, WHOLE } from "./desk";

const NUMBER = '{ name = "n", width = 2, type = "integer" }';
const twoTypes = ["A", "B"]
  .map((code) => `[[record]]\nname = "${code}"\nwhen = { start = 1, equals = "${code}" }\nfields = [${WHOLE}]\n`)
  .join("");

const REFUSED_JOBS = {
  "several record types to one CSV": `[input]\npath = "in.txt"\n${twoTypes}[output]\nto = "out.csv"\n`,
  "an unknown extension": `${fixed(WHOLE)}[output]\nto = "out.xyz"\n`,
  "an output that is the input": `${fixed(WHOLE)}[output]\nto = "in.txt"\nformat = "csv"\n`,
  "an output under a file": `${fixed(WHOLE)}[output]\nto = "in.txt/out.csv"\n`,
  "no path": `[[record]]\nfields = [${WHOLE}]\n`,
  "a wrong path": fixed(WHOLE).replace("in.txt", "gone.txt"),
};

for (const [title, job] of Object.entries(REFUSED_JOBS)) {
  test(`a job with ${title} is not called valid`, async ({ desk }) => {
    await desk.open({ "job.toml": job, "in.txt": "A1\nB2\n" });
    await desk.drop("in.txt");
    expect(desk.run("run", "job.toml").status).toBeGreaterThan(1);
    await expect(desk.status).toContainText("A run would be refused: ");
    await expect(desk.status).not.toContainText(/(^|[ `])--?[a-z]/);
  });
}

test("a job that was begun before its file is offered that file", async ({ desk }) => {
  await desk.open({ "layout.csv": "name,start,width\nid,1,2\n", "in.txt": "01\n" });
  await desk.upload("Import a layout", "layout.csv");
  await desk.drop("in.txt");
  await desk.press("Read in.txt");
  await expect(desk.status).toContainText("The job is valid.");
  await desk.saved();
  expect(desk.run("run", "job.toml").stdout).toBe("id\n01\n");
});

test("a test that stops has no clean count, and the job is no longer called valid", async ({ desk }) => {
  const job = `${fixed(NUMBER)}[errors]\nunparsable_field = { action = "stop" }\n`;
  await desk.open({ "job.toml": job, "in.txt": `${"12\n".repeat(500_000)}xx\n` });
  await expect(desk.status).toContainText("The job is valid.");
  expect((await desk.test()).clean).toBe("–");
  await expect(desk.button("CSV")).toBeHidden();
  await expect(desk.status).toContainText("The test stopped: ");
  await expect(desk.stop("Clean")).toHaveText("Clean –");
});

for (const rows of [2, 500_000]) {
  test(`a file of ${rows} rows that the filter skips is said to be skipped`, async ({ desk }) => {
    const header = '[[header]]\nname = "top"\nfields = [{ name = "kind", line = 1, width = 4 }]\n';
    const job = fixed(NUMBER, `header_lines = 1\nfilter = "top.kind == 'LIVE'"\n${header}`);
    await desk.open({ "job.toml": job, "in.txt": `TEST\n${"12\n".repeat(rows)}` });
    await expect(desk.status).toContainText("The job skips in.txt");
    await expect(desk.panel("Typed rows")).toContainText("The job skips in.txt");
    await expect(desk.stop("Clean")).toHaveText("Clean 0");
    await expect(desk.line("Text to cut", 2)).toContainText("12");
    expect(await desk.test()).toEqual({});
    await expect(desk.panel("Summary")).toContainText("The job skips in.txt");
  });
}

test("discarded records are in the figures", async ({ desk }) => {
  const job = `${fixed(NUMBER)}[errors]\nunparsable_field = { action = "discard", reject = false }\n`;
  await desk.open({ "job.toml": job, "in.txt": "12\nxx\n" });
  await expect(desk.stop("Cleanse")).toContainText("1 discarded");
  expect(await desk.test()).toEqual({ read: "2", clean: "1", discarded: "1" });
});

test("a reject is shown even where its error is not logged", async ({ desk }) => {
  const job = `${fixed(NUMBER)}[errors]\nunparsable_field = { log = false }\n`;
  await desk.open({ "job.toml": job, "in.txt": "12\nxx\n" });
  await desk.go("Rejected");
  await expect(desk.panel("Problems").last()).toContainText("xx");
  expect((await desk.test()).rejected).toBe("1");
  await expect(desk.panel("Rejected")).toContainText("xx");
});

test("once the input has changed on disk, no download mixes the old file with the new", async ({ desk }) => {
  await desk.open({ "job.toml": fixed(NUMBER), "in.txt": "12\nxx\n" });
  await desk.test();
  desk.write("in.txt", "34\n56\nyy\n");
  await desk.press("CSV");
  await expect(desk.notice).toContainText("in.txt has changed on disk");
  await expect(desk.panel("Test")).toContainText("has changed since the last test");
  await desk.test();
  expect(await desk.downloaded("CSV")).toBe("n\n34\n56\n");
  await desk.unpackRejects();
  expect(desk.read("unpacked/rejected.txt")).toBe("yy\n");
});

test("of two quick drops, the later one wins", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "slow.txt": "slow\n", "quick.txt": "quick\n" });
  const held = new Promise<() => void>((hold) => page.route(/name=slow/, (route) => hold(() => route.continue())));
  await desk.release("slow.txt");
  const letGo = await held;
  await desk.release("quick.txt");
  await expect(page.getByTitle("Try another file")).toContainText("quick.txt");
  letGo();
  expect(await desk.rows("Typed rows")).toEqual(["quick"]);
});

test("an encoding that was chosen for one file is not used for the next", async ({ desk }) => {
  await desk.open({ "old.txt": Buffer.from("Köln\n", "latin1"), "new.csv": "\ufefftown,n\nMalmö,1\nLima,2\n" });
  await desk.drop("old.txt");
  await desk.box("Encoding").selectOption("windows-1252");
  await expect(desk.panel("The file")).toContainText("Köln");
  await desk.drop("new.csv");
  await desk.press("Guess the layout");
  expect(await desk.rows("Typed rows")).toEqual(["Malmö,1", "Lima,2"]);
});

test("a dropped folder is named as one, and the file stays", async ({ desk }) => {
  await desk.open({ ...payments, "nights/monday.txt": "x" });
  const rows = await desk.rows("Typed rows");
  await desk.drop("nights");
  await expect(desk.notice).toContainText("If it is a folder");
  expect(await desk.rows("Typed rows")).toEqual(rows);
});

const REPAIRED = 'min_length = 2, if_short = { prepend = "0" }';
const xmlJob = `[input]\npath = "in.txt"\nformat = "xml"\n[[record]]\npath = "/a/b"\nfields = [{ name = "n", ${REPAIRED} }]\n`;
const ISA =
  "ISA*00*          *00*          *ZZ*A              *ZZ*B              *250101*1200*U*00401*000000001*0*P*>~";

for (const [title, job, text, shown] of [
  ["one-line XML", xmlJob, "<a><b><n>11</n></b><b><n>2</n></b><b><n>33</n></b></a>", "<n>2</n>"],
  [
    "indented XML",
    xmlJob,
    `<a>\n${["11", "2", "33"].map((n) => ` <b>\n  <n>${n}</n>\n </b>\n`).join("")}</a>`,
    "<n>2</n>",
  ],
  [
    "one-line X12",
    `[input]\npath = "in.txt"\nformat = "x12"\n[[record]]\nsegment = "PO1"\nfields = [{ name = "n", element = 1, ${REPAIRED} }]\n`,
    `${ISA}GS*PO*A*B*20250101*1200*1*X*004010~ST*850*1~PO1*11~PO1*2~PO1*33~SE*5*1~GE*1*1~IEA*1*000000001~`,
    "PO1*2",
  ],
] as const) {
  test(`in ${title}, a repair marks its own record, and shows that record's text`, async ({ desk, page }) => {
    await desk.open({ "job.toml": job, "in.txt": text });
    await expect(page.locator("td.repaired")).toHaveText(["02"]);
    await desk.test();
    await expect(page.locator("td.repaired")).toHaveText(["02"]);
    await expect(desk.panel("Repaired").locator(".excerpt")).toContainText(shown);
    await expect(desk.panel("Repaired").locator(".excerpt")).not.toContainText("33");
  });
}

test("advice names the page's controls", async ({ desk }) => {
  await desk.open({ "in.txt": Buffer.from("K\xf6ln  12\nMalm\xf6 34\n", "latin1") });
  await desk.drop("in.txt");
  await desk.press("Guess the layout");
  await expect(desk.notice).toContainText("Encoding");
  await expect(desk.notice).not.toContainText("--");
});

test("a rule's error shows before the job has fields", async ({ desk }) => {
  const job = '[input]\npath = "in.txt"\n[preprocess]\nrules = [{ rule = "slice", length = 2 }]\n';
  await desk.open({ "job.toml": job, "in.txt": "abcd" });
  await desk.go("Pre-process");
  await expect(desk.status).toContainText("The job has no fields yet.");
  await desk.box("Length").fill("0");
  await expect(desk.box("Length")).toHaveAttribute("aria-invalid", "true");
  await expect(desk.status).toContainText("length");
});

test("a test's result stays until the job or the file changes", async ({ desk, page }) => {
  let started = 0;
  page.on("request", (request) => request.url().endsWith("/api/tests") && started++);
  await desk.open(payments);
  const figures = await desk.test();
  await desk.go("Records");
  await desk.reload();
  expect(await desk.test()).toEqual(figures);
  expect(started).toBe(1);

  await desk.go("Records");
  await desk.box("Name").fill("number");
  await desk.test();
  await expect(desk.panel("Clean")).toContainText("number");
  await desk.drop("payments.txt");
  await expect(desk.panel("Test")).toContainText("has changed since the last test");
});

test("a long download shows its progress, and too many rows for Excel are refused at once", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(NUMBER), "in.txt": "12\n".repeat(1_048_576) });
  await desk.test();
  await desk.press("Excel");
  await expect(desk.notice).toContainText(/1,?048,?576 (clean )?(rows|records)/);

  await page.route(/\/clean$/, () => {});
  await desk.button("CSV").click();
  await expect(page.getByRole("progressbar", { name: "Download" })).toBeVisible();
  await desk.press("Cancel the download");
  await expect(page.getByRole("progressbar")).toBeHidden();
});

test("an input that comes back is read again", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE) });
  desk.write("in.txt", "late\n");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(desk.panel("Typed rows")).toContainText("late");
});
