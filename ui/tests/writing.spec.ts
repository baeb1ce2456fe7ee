/** Writing a table in a layout, a job whose output is a layout, and the keys of both. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type Desk, fixed, test, wages } from "./desk";

const STOCK = fixed('{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }');

/** Runs the command that the page shows, and gives the file that it writes. */
async function byCommand(desk: Desk, output: string): Promise<Buffer> {
  const { status, stderr } = desk.shell(await desk.panel("The same as a command").locator("code").innerText());
  expect(status, stderr).toBeLessThan(2);
  return readFileSync(join(desk.folder, output));
}

test("a NACHA file is written from a table, and is the command's byte for byte", async ({ desk }) => {
  await desk.open({ "wages.csv": wages.table }, []);
  await desk.press("nacha");
  await desk.press("Write a file");
  await expect(desk.panel("What this layout needs")).toContainText("routing_number");
  await desk.drop("wages.csv");
  await expect(desk.button("Download the file")).toBeHidden();
  for (const [name, value] of Object.entries(wages.values)) await desk.box(name).fill(value);
  await expect(desk.line("Written file", 2)).toContainText("5200O'Neil & <b>Co");
  await expect(desk.panel("Repaired")).toContainText("Zoe");
  await expect(desk.panel("The same as a command")).toContainText("flatmill write nacha wages.csv");
  const file = await desk.download(desk.button("Download the file"));
  expect(file).toEqual(await byCommand(desk, "wages-written.txt"));
  expect(desk.run("check", "nacha", "wages-written.txt").status).toBe(0);

  await desk.reload();
  expect(await desk.download(desk.button("Download the file"))).toEqual(file);
  await desk.press("New job");
  await desk.press("aba");
  await desk.press("Write a file");
  await expect(desk.box("entry.remitter")).toBeVisible();
  await expect(desk.box("batch.company_name")).toBeHidden();
});

test("bad rows are listed, and the others go on only if that is asked", async ({ desk }) => {
  await desk.open({ "job.toml": STOCK, "-my {input}.csv": "item,count\nbolts,12\n<i>washers</i>,3\nnuts,x\n" });
  await desk.press("Write a file");
  await desk.upload("Choose a table", "-my {input}.csv");
  const problems = desk.panel("Bad rows").getByRole("listitem");
  await expect(problems).toHaveText([/Row 3.*<i>washers<\/i>/, /Row 4/]);
  await expect(desk.panel("Summary")).toContainText(/nothing was written.*under Bad rows to leave out/);
  await expect(desk.button("Download the file")).toBeHidden();
  expect(await desk.unpackRejects()).toEqual(["rejected.csv", "rejected.csv.jsonl"]);
  await desk.box("Bad rows to leave out").fill("2");
  await expect(desk.panel("Summary")).toContainText("2 of 3 rows are left out");
  await expect(problems).toHaveCount(2);
  expect(await desk.downloaded("Download the file")).toBe("bolts  12\n");
  expect((await byCommand(desk, "-my {input}-written.txt")).toString()).toBe("bolts  12\n");
});

test("EBCDIC is decoded, and a stored number is shown as its bytes", async ({ desk }) => {
  const fields = '{ name = "town", width = 4 }, { name = "n", width = 2, type = "integer", storage = "packed" }';
  const job = fixed(fields, 'encoding = "cp037"\nrecord_length = 6');
  await desk.open({ "job.toml": job, "t.jsonl": '{"town":"Oslo","n":404}\n' });
  await desk.press("Write a file");
  await desk.drop("t.jsonl");
  await expect(desk.line("Written file", 1).locator(".characters")).toHaveText("Oslo404C");
  expect((await desk.download(desk.button("Download the file"))).toString("hex")).toBe("d6a29396404c");
});

test("no preview or download outlasts a change of the values, the table or the job", async ({ desk, page }) => {
  await desk.open({ "job.toml": STOCK, "a.csv": "item\nbolts\n", "b.csv": "item\nnuts\n" });
  await desk.replaceJob(STOCK.replace("width = 6", "width = 5"));
  await desk.press("Write a file");
  await desk.drop("a.csv");
  await page.getByText("Fields of record").click();
  const changes: [() => Promise<void>, string][] = [
    [() => desk.box("record.count").fill("7"), "bolts  7\n"],
    [() => desk.release("b.csv"), "nuts   7\n"],
    [
      async () =>
        desk
          .button("Undo")
          .click()
          .then(() => desk.button("Undo").click()),
      "nuts    7\n",
    ],
  ];
  for (const [change, expected] of changes) {
    await expect(desk.button("Download the file")).toBeVisible();
    let allow = () => {};
    const answer = new Promise<void>((resolve) => {
      allow = resolve;
    });
    await page.route("**/api/write", (route) => answer.then(() => route.continue()));
    await change();
    await expect(desk.button("Download the file")).toBeHidden();
    await expect(desk.box("Written lines")).toBeHidden();
    allow();
    expect(await desk.downloaded("Download the file")).toBe(expected);
  }
});

const MAPPING = `[input]
path = "in.csv"
format = "delimited"

[[record]]
fields = [{ name = "item" }]
`;

test("a job is given a layout in the forms, and its test downloads the written file", async ({ desk }) => {
  await desk.open({ "job.toml": MAPPING, "stock.toml": STOCK, "in.csv": "item\nbolts\nwashers\n" });
  await desk.go("Clean");
  await desk.box("Or in the layout of").fill("stock.toml");
  await expect(desk.status).toContainText("is saved");
  await expect(desk.box("Date format")).toBeHidden();
  await desk.box("Format").selectOption("A fixed-width layout");
  await desk.press("Add a value");
  await desk.box("Name 1").pressSequentially("record.count");
  await desk.box("Value 1").pressSequentially("007");
  expect(await desk.saved()).toContain('set = { "record.count" = "007" }');
  await expect(desk.status).toContainText("nothing was written");
  await desk.test();
  await desk.box("Correct item on line 3").fill("nuts");
  await desk.box("Correct item on line 3").press("Enter");
  expect(await desk.downloaded("The written file")).toBe("bolts   7\nnuts    7\n");
  await expect(desk.button("CSV")).toBeHidden();
});

test("the values of `set` keep their spelling, and a name that is taken replaces nothing", async ({ desk, page }) => {
  const set = 'set = { batch.company_name = "ACME", batch.batch_number = 7 } # ours';
  await desk.open({ "job.toml": `${MAPPING}\n[output]\nlayout = "nacha"\n${set}\n` });
  await desk.go("Clean");
  await expect(page.locator('.named option[value="batch.sec_code"]')).toBeAttached();
  await desk.retype("Value 1", "B & Co");
  const edited = set.replace("ACME", "B & Co");
  expect(await desk.job()).toContain(edited);
  await desk.press("Add a value");
  await desk.box("Name 3").pressSequentially("batch.company_name");
  await expect(desk.box("Name 3")).toHaveAttribute("aria-invalid", "true");
  expect(await desk.job()).toContain(edited);
  for (const row of [3, 2, 1]) await desk.press(`Remove value ${row}`);
  expect(await desk.job()).not.toContain("set =");
});

test("a field's keys for writing are set in its form, and its tick follows the defaults", async ({ desk, page }) => {
  await desk.open({
    "job.toml": `defaults.transliterate = true\n${STOCK}`,
    "in.txt": "bolts  12\n",
    "t.csv": "item\nab\n",
  });
  await desk.panel("Field").getByText("More settings").click();
  await expect(desk.box("Transliterate when writing")).toBeChecked();
  await desk.box("Transliterate when writing").uncheck();
  await desk.press("count Whole number");
  if (!(await desk.box("Padded with").isVisible())) await page.getByText("More settings").click();
  await desk.box("Padded with").fill("0");
  await desk.box("Sign is written").selectOption("A plus or minus first");
  await desk.box("Written as").fill("_number");
  expect(await desk.job()).toContain("transliterate = false");
  await desk.press("Write a file");
  await desk.drop("t.csv");
  expect(await desk.downloaded("Download the file")).toBe("ab    +01\n");
});

const BALANCED = `[[record]]
name = "entry"
when = { start = 1, equals = "E" }
write.length = "CASE WHEN bank = 'x' THEN 9 ELSE 8 END"
strict.checks = [{ test = "bank IS NOT NULL" }]
fields = [{ name = "bank", start = 2, width = 2, write = "upper(bank)" }, { name = "sum", width = 3, type = "integer" }]

[[record]]
name = "contra"
when = { start = 1, equals = "C" }
write = { balances = "entry.sum", by = ["bank"] }
fields = [{ name = "own", start = 2, width = 2, write = "entry.bank" }, { name = "sum", width = 3, type = "integer" }]
`;

test("a new name is carried into the keys for writing, which a record's form has too", async ({ desk, page }) => {
  await desk.open({ "job.toml": BALANCED, "in.txt": "EAB  1\nCAB  1\n" });
  await desk.drop("in.txt");
  await desk.retype("Name", "branch");
  await desk.press("Record settings");
  await desk.retype("Record name", "pay");
  expect(await desk.saved()).toBe(BALANCED.replaceAll("bank", "branch").replaceAll("entry", "pay"));

  await page.getByText("When writing").click();
  await expect(desk.box("Line length").last()).toHaveValue(/branch = 'x'/);
  await desk.go("Cleanse");
  await page.getByRole("treeitem", { name: "pay record" }).click();
  await page.getByText("When strict").click();
  await desk.press("Add a strict check");
  await desk.box("strict check 2").getByLabel("Must be true").fill("sum > 0");
  await desk.saved();
  desk.write("t.csv", "branch,sum\nab,0\n");
  expect(desk.run("write", "job.toml", "t.csv").stderr).toContain("sum > 0");
});
