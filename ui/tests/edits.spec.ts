/** An edit changes only what it says. */
import { expect } from "@playwright/test";
import { fixed, orders, test, WHOLE } from "./desk";

test("a type that is changed and changed back reads the same number", async ({ desk }) => {
  const job = fixed('{ name = "amount", width = 6, type = "decimal", scale = 2, implied = true }');
  await desk.open({ "job.toml": job, "in.txt": "779980\n" });
  for (const type of ["Text", "Date", "Whole number", "Decimal"]) await desk.box("Type").selectOption(type);
  expect(await desk.rows("Typed rows")).toEqual(["7799.80"]);
  expect(await desk.job()).toBe(job);
});

test("a packed field is packed again after a turn as text, even across a reload", async ({ desk }) => {
  await desk.open(orders);
  await desk.drop("orders.dat");
  await desk.upload("Import a layout", "orders.cpy");
  const job = await desk.job();
  await desk.press("amount Decimal");
  await desk.box("Type").selectOption("Text");
  expect(await desk.job()).not.toContain("packed");
  await desk.reload();
  await desk.box("Type").selectOption("Decimal");
  expect(await desk.job()).toBe(job);
});

test("a restriction that is retyped keeps its repair", async ({ desk, page }) => {
  const job = fixed(`
  { name = "code", width = 4, min_length = 3, if_short = { prepend = "9" } },
  { name = "n", width = 2, type = "integer", max = 50, if_not_allowed = { default = "7" } },
`);
  await desk.open({ "job.toml": job, "in.txt": "12  99\n" });
  await desk.go("Cleanse");
  await page.getByRole("treeitem", { name: "code" }).click();
  await desk.retype("Minimum length", "4");
  await page.getByRole("treeitem", { name: /^n:/ }).click();
  await desk.retype("At most", "60");
  expect(await desk.saved()).toBe(job.replace("= 3", "= 4").replace("50", "60"));
  expect(desk.run("run", "job.toml").stdout).toBe("code,n\n9912,7\n");
});

test("a position that is typed and emptied again gives back the one that it replaced", async ({ desk }) => {
  const job = fixed('{ name = "a", skip = 1, width = 2 }, { name = "b", start = 4, end = 5 }');
  await desk.open({ "job.toml": job, "in.txt": "-aabb\n" });
  for (const label of ["Start", "Width"]) {
    await desk.box(label).fill("12");
    await desk.retype(label, "");
    await desk.press("Next field");
  }
  expect(await desk.job()).toBe(job);
});

test("a format that is changed and changed back keeps the header and footer lines", async ({ desk }) => {
  const job = fixed(WHOLE, "header_lines = 1 # Banner.\nfooter_lines = 1\n");
  await desk.open({ "job.toml": job, "in.txt": "TOP\nrow\nEND\n" });
  await desk.go("Input");
  const usual = await desk.box("Format").inputValue();
  for (const format of ["XML", "JSON", usual]) await desk.box("Format").selectOption(format);
  expect(await desk.job()).toBe(job);
});

test("with no file, removing a field leaves the later ones in place", async ({ desk }) => {
  await desk.open({ "job.toml": fixed(["a", "b", "c"].map((name) => `{ name = "${name}", width = 3 }`).join()) });
  await desk.press("Remove this field");
  await desk.saved();
  desk.write("in.txt", "111222333\n");
  expect(desk.run("run", "job.toml").stdout).toBe("b,c\n222,333\n");
});

test("a cut leaves the fields that lie over it as they are", async ({ desk }) => {
  const fields = `
  { name = "key", width = 4 },
  { name = "day", width = 6 },
  { name = "all", start = 1, width = 10 },
  { name = "middle", start = 3, width = 6 },
`;
  await desk.open({ "job.toml": fixed(fields), "in.txt": "abcdefghij\n" });
  await desk.point("Text to cut", 0, 1);
  expect(await desk.rows("Typed rows")).toEqual(["a,bcd,efghij,abcdefghij,cdefgh"]);
  await desk.point("Text to cut", 0, 4, 5);
  expect(await desk.rows("Typed rows")).toEqual(["a,bcde,fghij,abcdefghij,cdefgh"]);
  await desk.point("Text to cut", 0, 5);
  expect(await desk.rows("Typed rows")).toEqual(["a,bcdefghij,abcdefghij,cdefgh"]);
});

test("a double click on a cut leaves both its fields whole", async ({ desk, page }) => {
  const job = fixed('{ name = "key", width = 4 }, { name = "n", width = 2, type = "integer", max = 9 }');
  await desk.open({ "job.toml": job, "in.txt": "abcd07\n" });
  await page.mouse.dblclick(...(await desk.place("Text to cut", 0, 4)));
  expect(await desk.job()).toBe(job);
  await expect(desk.button("Redo")).toHaveAttribute("aria-disabled", "false");
});

test("a new record type is as long as its own lines", async ({ desk }) => {
  const job = `${fixed('{ name = "all", width = 12 }')}when = { start = 1, equals = "D" }\nname = "detail"\n`;
  await desk.open({ "job.toml": job, "in.txt": "Dabcdefghijk\nT0001\n" });
  await desk.press("Add a record type");
  await desk.box("Code is").fill("T");
  await desk.settle();
  await desk.point("Text to cut", 0, 1);
  expect(await desk.rows("Typed rows")).toEqual(["T,0001"]);
  expect(await desk.job()).toMatch(/width = 1\b.*width = 4\b/s);
});

test("a new name is carried into parents, totals and expressions", async ({ desk }) => {
  const job = `[input]
path = "in.txt"

[[record]]
name = "batch"
when = { start = 1, equals = "B" }
fields = [{ name = "sum", start = 2, width = 2, type = "integer" }]

[[record]]
name = "item"
parent = "batch"
when = { start = 1, equals = "I" }
filter = "qty > 0 and 'qty' != 'batch'"
fields = [
  { name = "qty", start = 2, width = 2, type = "integer" },
  { name = "share", value = "qty * 100 / batch.sum" },
]

[[total]]
stated = "batch.sum"
of = "item"
sum = "qty"
`;
  await desk.open({ "job.toml": job, "in.txt": "B04\nI01\nI03\n" });
  await desk.retype("Name", "stated");
  await desk.press("Record settings");
  await desk.retype("Record name", "item_group");
  await desk.press("item");
  await desk.retype("Name", "share_count");
  expect(await desk.saved()).toBe(
    job
      .replaceAll("batch.sum", "item_group.stated")
      .replace('name = "sum"', 'name = "stated"')
      .replaceAll('"batch"', '"item_group"')
      .replaceAll('"qty', '"share_count'),
  );
  expect(desk.run("run", "job.toml", "--record", "item").stdout).toMatch(/^share_count,share\n1,25.*\n3,75/);
});

test("the columns of a guessed CSV are not offered again", async ({ desk, page }) => {
  await desk.open({ "in.csv": "Order No,Town Name\n1,Oslo\n2,Lima\n" });
  await desk.drop("in.csv");
  await desk.press("Guess the layout");
  await expect(page.getByRole("button", { name: /^Is a field: / })).toHaveCount(2);
  await desk.retype("Name", "number");
  await expect(page.getByRole("button", { name: /^Add (as field|all)/ })).toHaveCount(0);
});

test("a value on the second-last line is counted from the end", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": "one\ntwo\nthree\nSUM 03\nEND\n" });
  await desk.go("Headers");
  await desk.point("Text to pick from", 4, 4, 6);
  await expect(desk.box("Line of field 1")).toHaveValue("-2");
  await expect(page.getByRole("button", { name: /^Start the records/ })).toBeHidden();
  await desk.press("End the records 2 lines early");
  await expect(desk.stop("Clean")).toHaveText("Clean 3");
});

test("a second test of a record type keeps the first, with its comment", async ({ desk }) => {
  const job = `${fixed(WHOLE)}# Details only.\nwhen = { start = 1, equals = "D" } # See the manual.\n`;
  await desk.open({ "job.toml": job, "in.txt": "DA\nDB\n" });
  await desk.press("Record settings");
  await desk.press("Add a test");
  await desk.box("Code starts at").last().fill("2");
  await desk.box("Code is").last().fill("B");
  expect(await desk.rows("Typed rows")).toEqual(["DB"]);
  expect(await desk.job()).toMatch(/# Details only\.\nwhen = \[.*\] # See the manual\./s);
});

test("a group is made and filled in the forms", async ({ desk }) => {
  await desk.open({ "job.toml": fixed('{ name = "id", width = 1 }'), "in.txt": "1a11b22\n" });
  await desk.press("Record settings");
  await desk.press("Add a group");
  await desk.page.getByText("More settings").click();
  await desk.box("Repeats").fill("2");
  await desk.press("Add a field to this group");
  await desk.box("Width").fill("2");
  expect(await desk.rows("Typed rows")).toEqual(["1,a,11,b,22"]);
});

test("two names can be swapped, and a name can be left empty for a while", async ({ desk }) => {
  const job = fixed('{ name = "a", width = 1 }, { name = "b", width = 1 }, { name = "c", value = "a || b" }');
  await desk.open({ "job.toml": job, "in.txt": "12\n" });
  await desk.retype("Name", "b");
  await desk.press("Next field");
  await desk.retype("Name", "a");
  expect(await desk.job()).toContain('"b || a"');
  await desk.retype("Name", "");
  await desk.reload();
  await desk.retype("Name", "z");
  expect(await desk.job()).toContain('"b || z"');
  expect(await desk.rows("Typed rows")).toEqual(["1,2,12"]);
});

for (const [format, fields, text] of [
  ["json", '{ name = "group" }', '[{"group": "A"}]'],
  ["delimited", '{ name = "g", fields = [{ name = "x" }] }', "g_x\nA\n"],
] as const) {
  test(`in ${format} input, ${fields} reads the same under another name`, async ({ desk }) => {
    const job = `${fixed(fields, `format = "${format}"`)}${format === "json" ? 'path = "/"' : ""}`;
    await desk.open({ "job.toml": job, "in.txt": text });
    await desk.retype("Name", "other");
    await expect(desk.status).toContainText("The job is valid.");
    expect(await desk.rows("Typed rows")).toEqual(["A"]);
  });
}

const COUNT = '{ name = "n", width = 1, type = "integer" }';

for (const [title, job, text, wanted] of [
  [
    "a counted repeat",
    fixed(`${COUNT}, { name = "i", width = 2, repeat = 3, repeat_from = "n" }, { name = "f", width = 1 }`),
    "1aaX",
    "1,X",
  ],
  ["the last field", fixed(`${COUNT}, { name = "z", width = 2 }`), "1zz", "1"],
  ["the rest of the line", fixed(`${COUNT}, ${WHOLE}`), "1zz", "1"],
  ["the last cell", fixed('{ name = "a" }, { name = "b" }', 'format = "delimited"\nheader = false'), "1,2", "1"],
] as const) {
  test(`without ${title}, the other fields read what they did`, async ({ desk }) => {
    await desk.open({ "job.toml": job, "in.txt": `${text}\n` });
    await desk.press("Next field");
    await desk.press("Remove this field");
    await expect(desk.status).toContainText("The job is valid.");
    expect(await desk.rows("Typed rows")).toEqual([wanted]);
  });
}

test("a field that is joined to the rest of the line takes the rest", async ({ desk }) => {
  await desk.open({ "job.toml": fixed(`${COUNT}, { name = "b", width = 2 }, ${WHOLE}`), "in.txt": "1bbrrr\n" });
  await desk.point("Text to cut", 0, 3);
  expect(await desk.job()).toContain('{ name = "b", width = "rest" }');
});

test("no quote can be chosen", async ({ desk }) => {
  await desk.open({ "job.toml": fixed('{ name = "a" }', 'format = "delimited"'), "in.txt": 'a\n"x"\n' });
  await desk.go("Input");
  await desk.box("Quote").selectOption("None");
  await desk.go("Records");
  expect(await desk.rows("Typed rows")).toEqual(['"x"']);
});
