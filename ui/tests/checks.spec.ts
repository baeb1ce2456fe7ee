/** Check digits, duplicates, lists, parameters, strict rules, sheets and sensitive values. */
import { expect } from "@playwright/test";
import { type Desk, test, wages } from "./desk";

const job = (fields: string, record = "", top = ""): string =>
  `[input]\npath = "in.csv"\nformat = "delimited"\n${top}\n[[record]]\n${record}\nfields = [${fields}]\n`;

const FIELDS = '{ name = "id" }, { name = "depot" }, { name = "n", type = "integer" }';
const DATA = "id,depot,n\na,01,1\nb,07,2\na,02,9\n";
const DEPOTS = "code,town\n01,Hull\n02,York\n";
const LIST = '[[lookup]]\nname = "depots"\npath = "depots.csv"\nkey = "code"\n';
const plain = { "job.toml": job(FIELDS), "in.csv": DATA };

const choose = (desk: Desk, name: string) =>
  desk.page.getByRole("treeitem", { name: new RegExp(`^${name}\\b`) }).click();
const unfold = (desk: Desk, title: string) => desk.page.locator("summary", { hasText: title }).click();
const badges = (desk: Desk, panel: string) => desk.panel(panel).locator(".badge");

async function picture(desk: Desk, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) await desk.page.screenshot({ path: `${process.env.SCREENSHOTS}/checks-${name}.png` });
}

async function correct(desk: Desk, label: string, text: string): Promise<Record<string, string>> {
  await desk.box(label).fill(text);
  await desk.box(label).press("Enter");
  return desk.figures();
}

test("a job with no file gets its list by an upload, which outlasts a reload", async ({ desk, page }) => {
  await desk.open({ "in.csv": DATA, "depots.csv": DEPOTS }, []);
  await desk.drop("in.csv");
  await desk.press("Guess the layout");
  await desk.replaceJob(job(FIELDS));
  await desk.go("Cleanse");
  await desk.press("Add a list");
  const list = page.getByRole("group", { name: "list 1" });
  await expect(list).toContainText("name its table, or upload one");
  await desk.upload("Upload a table", "depots.csv");
  await desk.box("Key column").fill("cod");
  await expect(list).toContainText('depots.csv has no column "cod"');
  await picture(desk, "list");
  await desk.box("Key column").fill("code");
  await expect(list.locator(".error-text")).toHaveCount(0);
  await choose(desk, "depot");
  await desk.box("In the list").fill("list");
  await expect(badges(desk, "Problems")).toHaveText(["Not allowed"]);
  await expect(page.getByRole("treeitem", { name: "depot: Rejects" })).toBeVisible();
  await desk.reload();
  await desk.test();
  await correct(desk, "Correct depot on line 3", "02");
  expect(await desk.downloaded("CSV")).toBe("id,depot,n\na,01,1\nb,02,2\na,02,9\n");
});

test("a list beside the job is read once it is saved, renamed with its uses, and followed on disk", async ({
  desk,
}) => {
  await desk.open({ ...plain, "depots.csv": DEPOTS });
  const fields = `{ name = "depot", lookup = "depots" }, { name = "town", value = "lookup('depots', depot, 'town') || 'depots'" }`;
  await desk.replaceJob(job(fields, "", LIST));
  await expect(desk.status).toContainText("once the job that names it is saved");
  await desk.press("Show me");
  await desk.retype("List name", "sites");
  expect(await desk.saved()).toBe(job(fields, "", LIST).replace(/depots(?="|',)/g, "sites"));
  await expect(desk.status).toContainText("The job is valid");
  expect(await desk.test()).toMatchObject({ clean: "2" });
  desk.write("depots.csv", `${DEPOTS}07,Bath\n`);
  await desk.go("Clean");
  await desk.page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(desk.panel("Clean records")).toContainText("Bathdepots");
  await desk.press("Test");
  await expect.poll(() => desk.figures()).toMatchObject({ clean: "3" });
});

test("a parameter keeps its type, and its name is carried into expressions", async ({ desk }) => {
  const params = "[params]\nmost = 5 # Agreed.\nsince = 2025-01-31\n";
  await desk.open({ ...plain, "job.toml": job(FIELDS, 'filter = "n <= params.most"', params) });
  await desk.go("Cleanse");
  await expect(desk.box("Type of parameter 2")).toHaveValue("date");
  await desk.retype("Value of parameter 2", "2026-02-28");
  await desk.box("Value of parameter 2").fill("2026-02-30");
  await expect(desk.panel("Whole job")).toContainText("The job still has 2026-02-28");
  await picture(desk, "parameters");
  await desk.retype("Value of parameter 1", "1.5");
  expect(await desk.job()).toContain("most = 1.5 # Agreed.\nsince = 2026-02-28\n");
  await expect(desk.stop("Filter")).toContainText("2 left out");
  await desk.box("Name of parameter 1").fill("limit");
  await desk.box("Name of parameter 1").press("Enter");
  await desk.press("Add a parameter");
  await desk.box("Value of parameter 3").fill("true");
  expect(await desk.job()).toContain('value = "true"');
  await desk.box("Type of parameter 3").selectOption("boolean");
  await expect(desk.box("Name of parameter 1")).toHaveValue("limit");
  expect(await desk.job()).toMatch(/limit = 1.5\nvalue = true\n.*n <= params.limit/s);
});

test("the forms set the keys of a field, a record, a total and the job", async ({ desk }) => {
  await desk.open(plain);
  await desk.press("Record settings");
  await desk.box("No two have the same").fill("id");
  await desk.go("Rejected");
  await expect(badges(desk, "Problems")).toHaveText(["Duplicate"]);
  await desk.box("Also write a sheet to send back").fill("back.csv");
  await desk.go("Input");
  await unfold(desk, "More settings");
  await desk.box("Columns that no field reads").selectOption("Stop the run");
  await desk.go("Cleanse");
  await desk.box("Fewest records in a file").fill("1");
  await desk.box("Most rejects in one file").fill("9");
  await choose(desk, "depot");
  await desk.box("Check digits").selectOption("Luhn, as on cards");
  await unfold(desk, "Messages");
  await desk.box("Words for its problems").fill("<b>Mistyped</b>");
  await desk.box("Sensitive: messages show only its end").check();
  await expect(desk.panel("Problems")).toContainText('<b>Mistyped</b> (found "**")');
  await unfold(desk, "When strict");
  await desk.box("Pattern, if strict").fill("0.");
  await picture(desk, "field");
  await choose(desk, "record");
  await unfold(desk, "When strict");
  await desk.box("No two have the same").fill("n");
  await desk.press("Add a strict check");
  await desk.page.getByRole("group", { name: "strict check 1" }).getByRole("textbox").first().fill("n > 1");
  await picture(desk, "record");
  const text = await desk.saved();
  for (const part of [
    'unique = ["id"]',
    'sheet = "back.csv"',
    'extra_columns = "stop"',
    "min_records = 1",
    "max_rejects_per_file = 9",
    'checksum = "luhn", message = "<b>Mistyped</b>", sensitive = true, strict = { pattern = "0." }',
    'strict = { unique = ["n"], checks = [',
  ])
    expect(text).toContain(part);
  await expect(desk.status).toContainText("The job is valid");
  await choose(desk, "Whole job");
  await desk.press("Add a total");
  await desk.box("Message").fill("Out of balance");
  await desk.box("Only when strict").check();
  expect(await desk.saved()).toContain('message = "Out of balance"\nstrict = true');
});

test("a field's new name, and its removal, follow into unique keys and strict rules", async ({ desk }) => {
  const rules = (id: string) => `unique = ["${id}", "n"]
strict = { unique = ["_file", "record.${id}"], checks = [{ test = "regexp_matches(${id}, 'id') OR _text = ''" }, { test = "n > 0" }] }`;
  await desk.open({ ...plain, "job.toml": job(FIELDS, rules("id")) });
  await desk.retype("Name", "key");
  expect(await desk.saved()).toContain(rules("key"));
  await desk.press("Remove this field");
  await expect(desk.notice).toContainText("Records are now duplicates if they share n.");
  expect(await desk.saved()).toContain('unique = ["n"]\nstrict = { checks = [\n  { test = "n > 0" },\n] }');
  await expect(desk.status).toContainText("The job is valid");
});

test("a field may have several headings, which stay when it is renamed", async ({ desk }) => {
  await desk.open({ ...plain, "job.toml": job('{ name = "site" }') });
  await desk.press("Allow other headings");
  await desk.box("Column").fill("site\nDepot");
  await desk.retype("Name", "place");
  expect(await desk.job()).toContain('{ name = "place", column = ["site", "Depot"] }');
  await expect(desk.box("Column")).toHaveValue("site\nDepot");
  await picture(desk, "headings");
  await expect(desk.button("Is a field: depot")).toBeVisible();
  await expect(desk.button("Add as field: id")).toBeVisible();
  expect(await desk.test()).toMatchObject({ clean: "3" });
});

test("the switch applies strict rules to the stations, the test and the command", async ({ desk }) => {
  await desk.open(plain);
  await expect(desk.box("Strict rules")).toHaveCount(0);
  await desk.replaceJob(job(FIELDS.replace('"integer"', '"integer", strict = { max = 5 }')));
  await desk.saved();
  const command = desk.page.locator(".check-command");
  expect(await desk.test()).toEqual({ read: "3", clean: "3" });
  expect(desk.shell(await command.innerText()).status).toBe(0);
  await desk.box("Strict rules").check();
  await expect(command).toHaveText("flatmill check job.toml in.csv --strict");
  expect(await desk.figures()).toMatchObject({ clean: "2", rejected: "1" });
  await expect(desk.stop("Rejected")).toContainText("1");
  expect(desk.shell(await command.innerText()).status).not.toBe(0);
  await picture(desk, "strict");
});

test("all faults of a record are shown once, are in its sheet, and can be corrected", async ({ desk }) => {
  const fields =
    '{ name = "id", one_of = ["a"] }, { name = "n", type = "integer" }, { name = "depot", max_length = 2 }';
  await desk.open({ "job.toml": job(fields), "in.csv": "id,depot,n\nb,007,x\n" });
  await desk.test();
  await expect(badges(desk, "Rejected")).toHaveCount(3);
  await picture(desk, "faults");
  expect(await desk.downloaded("Sheet to send back, as CSV")).toMatch(
    /"in.csv","line 2","rejected.txt",.*id, n, depot/s,
  );
  expect(await desk.downloaded("Sheet to send back, as Excel")).toMatch(/^PK/);
  await correct(desk, "Correct depot on line 2", "07");
  await expect(badges(desk, "Rejected")).toHaveCount(2);
  await correct(desk, "Correct n on line 2", "1");
  await expect(badges(desk, "Rejected")).toHaveCount(1);
  await correct(desk, "Correct id on line 2", "a");
  expect(await desk.downloaded("CSV")).toBe("id,n,depot\na,1,07\n");
});

test("a table's bad rows have a sheet, in which the account is masked", async ({ desk }) => {
  await desk.open({ "wages.csv": `${wages.table}22,12,31926819,5.00,Cy\n` }, ["nacha"]);
  await desk.press("Write a file");
  await desk.drop("wages.csv");
  for (const [name, value] of Object.entries(wages.values)) await desk.box(name).fill(value);
  await desk.settle();
  await picture(desk, "write");
  const sheet = await desk.downloaded("Sheet to send back, as CSV");
  expect(sheet).toMatch(/"wages.csv","line 4","rejected.csv",.*\*{4}6819/s);
  expect(sheet).not.toContain("31926819");
});

test("a damaged bank line is masked, but its correction starts from the line itself", async ({ desk }) => {
  await desk.open({ "wages.csv": wages.table }, ["nacha"]);
  const values = Object.entries(wages.values).flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  const sound = desk.run("write", "nacha", "wages.csv", ...values).stdout;
  const line = sound.split(/\r?\n/)[2] ?? "";
  const damaged = `4${line.slice(1)}`;
  desk.write("pay.ach", sound.replace(line, damaged));
  await desk.drop("pay.ach");
  await desk.test();
  await expect(desk.panel("Rejected").locator(".excerpt").first()).toContainText("****");
  await expect(desk.panel("Rejected")).not.toContainText("12345678");
  await picture(desk, "masked");
  await expect(desk.box("Correct line 3")).toHaveValue(damaged);
  expect(await correct(desk, "Correct line 3", line)).not.toHaveProperty("rejected");
  await expect(badges(desk, "Corrected")).toHaveText(["Now clean"]);
  await expect(desk.panel("Corrected")).not.toContainText("12345678");
  await picture(desk, "corrected");
});
