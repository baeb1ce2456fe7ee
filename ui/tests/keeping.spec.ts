/** Work is never lost. */
import { expect } from "@playwright/test";
import { fixed, payments, test } from "./desk";

const COMMENTED = `[input]
path = "in.txt"
# The bank's banner.
header_lines = 1 # One, since 2019.
footer_lines = 0

[[record]]
name = "payment"

[[record.fields]]
# As on the statement.
name = "account" # Not the IBAN.
# Four, they say.
width = 4 # Checked.
type = "string"

[[record.fields]]
name = "amount"
width = 6
type = "decimal"
# In cents.
implied = true # No point is written.
scale = 2
`;
const commented = { "job.toml": COMMENTED, "in.txt": "BANNER\nA001779980\n" };

test("a reload brings back the job, the file and the undo, and a restart the job", async ({ desk, page }) => {
  await desk.open({ "in.txt": "aabbccddee\n" });
  await desk.drop("in.txt");
  await desk.press("Start a blank job");
  await desk.go("Records");
  for (const column of [8, 6, 4, 2]) await desk.point("Text to cut", 0, column);
  await desk.settle();
  await desk.box("Name").selectText();
  await page.keyboard.type("one\ntwo\nthree\nfour\nfive");
  const job = await desk.job();
  expect(job).toMatch(/"one".*"two".*"three".*"four".*"five"/s);

  await desk.reload();
  expect(await desk.job()).toBe(job);
  expect(await desk.rows("Typed rows")).toEqual(["aa,bb,cc,dd,ee"]);
  await desk.press("Undo");
  expect(await desk.job()).toMatch(/"four".*"field_/s);
  await desk.reload();
  await desk.press("Redo");
  expect(await desk.job()).toBe(job);

  await desk.restart();
  await expect(desk.notice).toContainText("It has not been saved.");
  expect(await desk.job()).toBe(job);
  expect(await desk.saved()).toBe(job);
  await desk.restart();
  await expect(desk.notice).toBeHidden();
});

test("a restart brings back the undo, and what a change of type has taken away", async ({ desk, page }) => {
  await desk.open(commented);
  await desk.press("Next field");
  await desk.box("Type").selectOption("Text");
  await desk.retype("Name", "sum");
  await desk.toml.press("Control+End");
  await page.keyboard.type("#");
  await desk.press("New job");
  await desk.press("Start a blank job");
  await desk.restart();
  await desk.press("Undo");
  await desk.press("Next field");
  await desk.box("Type").selectOption("Decimal");
  expect(await desk.rows("Typed rows")).toEqual(["A001,7799.80"]);
});

test("a second tab leaves the unsaved work of the first alone", async ({ desk }) => {
  await desk.open(payments);
  await desk.retype("Name", "mine");
  const other = await desk.secondTab();
  await expect(other.notice).toContainText("Another tab has unsaved changes");
  await other.page.close();
  await desk.restart();
  await expect(desk.box("Name")).toHaveValue("mine");
});

test("a reload brings back the work even if the job's file has been spoilt", async ({ desk }) => {
  await desk.open(payments);
  await desk.retype("Name", "mine");
  desk.write("job.toml", Buffer.from([0xff, 0x00]));
  await desk.reload();
  await expect(desk.notice).toContainText("job.toml");
  await expect(desk.box("Name")).toHaveValue("mine");
});

test("after Save, a reload finds the input that the job now names", async ({ desk }) => {
  await desk.open({ ...payments, "other.txt": payments["payments.txt"].replace("Harbour", "Airport") });
  await desk.go("Input");
  await desk.page.getByText("More settings").click();
  await desk.box("File to read").fill("other.txt");
  await desk.press("Save");
  await desk.reload();
  await desk.go("Records");
  expect((await desk.rows("Typed rows"))[0]).toContain("Airport Freight");
  expect((await (await desk.secondTab()).rows("Typed rows"))[0]).toContain("Airport Freight");
});

test("what is typed while the server is down is still there", async ({ desk }) => {
  await desk.open(payments);
  await desk.stopServer();
  await desk.toml.press("Control+End");
  await desk.toml.pressSequentially("# Mine.");
  await expect(desk.notice).toContainText("flatmill does not answer");
  expect(await desk.job()).toBe(`${payments["job.toml"]}# Mine.`);
});

test("retyping a value, or ticking a box off and on, changes only the value", async ({ desk }) => {
  await desk.open(commented);
  await desk.retype("Name", "number");
  await desk.retype("Width", "3");
  await desk.press("Next field");
  await desk.box("Implied point").uncheck();
  expect(await desk.saved()).toContain("# In cents.\nimplied = false # No point is written.\n");
  await desk.box("Implied point").check();
  await desk.go("Input");
  await desk.retype("Header lines", "12");
  expect(await desk.saved()).toBe(
    COMMENTED.replace('"account"', '"number"').replace("width = 4", "width = 3").replace("= 1 #", "= 12 #"),
  );
});

test("a tab asks before it saves over what another has saved", async ({ desk }) => {
  await desk.open(payments);
  const other = await desk.secondTab();
  await other.box("Name").fill("newer");
  await other.press("Save");
  await desk.box("Name").fill("older");
  await desk.press("Save");
  expect(desk.read("job.toml")).toContain('"newer"');

  await desk.press("Open the saved job");
  await expect(desk.box("Name")).toHaveValue("newer");
  await desk.press("Undo");
  await expect(desk.box("Name")).toHaveValue("older");
  expect(await desk.saved()).toContain('"newer"');
});

test("a new job replaces the saved one only when that is confirmed", async ({ desk }) => {
  await desk.open(payments);
  await desk.press("New job");
  expect(await desk.saved()).toBe(payments["job.toml"]);
  await desk.press("Start a blank job");
  expect(await desk.saved()).toBe(payments["job.toml"]);
  await desk.restart();
  expect(await desk.saved()).toBe(payments["job.toml"]);
  await desk.press("Overwrite it");
  expect(desk.read("job.toml")).not.toContain("account");
});

test("Ctrl-S on the start screen writes no job", async ({ desk }) => {
  await desk.open({});
  await expect(desk.saved()).rejects.toThrow("ENOENT");
});

test("the TOML pane undoes word by word, and keeps the caret", async ({ desk, page }) => {
  const job = fixed('{ name = "a", width = 1 }');
  await desk.open({ "job.toml": job, "in.txt": "x\n" });
  await page.clock.setFixedTime(0);
  await desk.toml.press("Control+Home");
  await page.keyboard.press("End");
  await page.keyboard.type(" # first second third");
  await page.keyboard.press("Control+z");
  expect(await desk.job()).toBe(job.replace("[input]", "[input] # first second "));
  await page.keyboard.press("Control+z");
  await desk.settle();
  await page.keyboard.press("Control+Shift+z");
  await desk.settle();
  await page.keyboard.type("here");
  expect(await desk.saved()).toBe(job.replace("[input]", "[input] # first second here"));
});

test("a job with CRLF keeps it through typing and through forms", async ({ desk, page }) => {
  const withCrlf = (text: string) => text.replaceAll("\n", "\r\n");
  await desk.open({ ...commented, "job.toml": withCrlf(COMMENTED) });
  await desk.toml.press("Control+Home");
  await page.keyboard.type("# Ours.\n");
  await desk.box("Name").fill("number");
  await desk.box("Start").fill("1");
  const saved = await desk.saved();
  expect(saved).toContain("start = 1");
  expect(saved.replace("start = 1\r\n", "")).toBe(withCrlf(`# Ours.\n${COMMENTED.replace('"account"', '"number"')}`));
});
