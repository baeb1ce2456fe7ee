import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { example, orders, payments, test } from "./desk";

test("clicks alone lead from an unbroken file behind junk to a saved job that runs as shown", {
  tag: "@firefox",
}, async ({ desk, page }) => {
  const records = [
    "0001Harbour   20250131012500",
    "0002Lumière   20250214000845",
    "0003Northern  20250230003199",
    "0004Valley    20250301001250",
  ];
  await desk.open({ "feed.dat": `##JUNK-77##${records.join("")}` });
  await desk.upload("Choose a file", "feed.dat");
  await desk.press("Start a blank job");

  await desk.go("Pre-process");
  await expect(page.getByRole("switch")).not.toBeChecked();
  await desk.press("Remove the first characters");
  await desk.point("Text before", 1, 11);
  await page.getByText("Add a rule").click();
  await desk.press("Slice into rows");
  await desk.point("Text before", 0, 28);
  await expect(desk.panel("Text after").locator(".characters")).toHaveText(records);

  await desk.go("Records");
  for (const column of [4, 14, 22]) await desk.point("Text to cut", 0, column);
  await desk.settle();
  await desk.box("Type").selectOption("Date");
  await desk.press("yyyyMMdd");
  await desk.press("Next field");
  await desk.box("Type").selectOption("Decimal");
  await desk.box("Implied point").check();
  const shown = await desk.rows("Typed rows");
  expect(shown).toEqual([
    "0001,Harbour,2025-01-31,125.00",
    "0002,Lumière,2025-02-14,8.45",
    "0004,Valley,2025-03-01,12.50",
  ]);

  await desk.press("Test");
  await expect(desk.panel("Rejected").locator("mark")).toHaveText("20250230");
  expect(await desk.rows("Clean")).toEqual(shown);
  expect(await desk.downloaded("Parquet")).toMatch(/^PAR1/);
  expect(await desk.downloaded("Excel")).toMatch(/^PK/);
  await desk.press("Save");

  const { status, stdout } = desk.run("run", "job.toml");
  expect(status).toBe(1);
  expect(stdout.trimEnd().split("\n").slice(1)).toEqual(shown);
  expect(await desk.downloaded("CSV")).toBe(stdout);
  const ownRejects = desk.read("rejected.txt");
  expect(await desk.unpackRejects()).toEqual(["rejected.txt", "rejected.txt.jsonl"]);
  expect(desk.read("unpacked/rejected.txt")).toBe(ownRejects);
});

test("a dropped file gives a guessed job, which can be downloaded", async ({ desk }) => {
  await desk.open({ "cities.csv": "id,city\n1,Oslo\n2,Lima\n" }, []);
  await desk.drop("cities.csv");
  await desk.press("Guess the layout");
  expect(await desk.rows("Typed rows")).toEqual(["1,Oslo", "2,Lima"]);
  expect((await desk.download(desk.button("Download job"))).toString()).toContain('path = "cities.csv"');
});

test("a built-in layout colours its record types", async ({ desk, page }) => {
  await desk.open({ "payroll.ach": example("banks/payroll.ach") }, []);
  await desk.upload("Choose a file", "payroll.ach");
  await desk.press("nacha");
  const colours = await page
    .locator(".line .gutter")
    .evaluateAll((all) => all.slice(0, 3).map((gutter) => getComputedStyle(gutter).borderRightColor));
  expect(new Set(colours).size).toBe(3);
});

test("a layout sheet is imported", async ({ desk }) => {
  await desk.open({ "data.txt": "01Oslo\n", "layout.csv": "name,start,width\nid,1,2\ncity,3,4\n" }, []);
  await desk.upload("Choose a file", "data.txt");
  await desk.upload("Import a layout", "layout.csv");
  expect(await desk.rows("Typed rows")).toEqual(["01,Oslo"]);
});

test("an imported copybook shows stored numbers in hex, and keeps its keys through edits", async ({ desk, page }) => {
  await desk.open(orders);
  await desk.upload("Choose a file", "orders.dat");
  await desk.upload("Import a layout", "orders.cpy");
  await expect(desk.panel("Text to cut").locator(".characters").first()).toHaveText("Oslo12345C2∅0701∅Y");
  await desk.box("Name").fill("city");
  await desk.point("Text to cut", 0, 2);
  const shown = await desk.rows("Typed rows");
  expect(shown).toEqual(["Os,lo,123.45,2,7,256,Y", "Be,rn,-0.50,1,37,,N"]);

  await desk.go("Cleanse");
  await page.getByRole("treeitem", { name: "qty" }).click();
  await desk.box("At most").fill("100");
  await expect(desk.panel("Problems").first()).toContainText("item_2_qty");
  await desk.press("Undo");
  await desk.press("Save");
  expect(desk.run("run", "job.toml").stdout.trimEnd().split("\n").slice(1)).toEqual(shown);
});

test("the format of an XML file is guessed, and its records are offered", async ({ desk }) => {
  await desk.open({ "in.xml": "<towns><town>Oslo</town><town>Lima</town></towns>" }, []);
  await desk.upload("Choose a file", "in.xml");
  await desk.press("Guess the layout");
  await desk.press("Add as record: town");
  expect(await desk.rows("Typed rows")).toEqual(["Oslo", "Lima"]);
});

test("a download that cannot be made says why", async ({ desk, page }) => {
  const job = '[input]\npath = "in.txt"\n\n[[record]]\nfields = [{ name = "essay", width = "rest" }]\n';
  await desk.open({ "job.toml": job, "in.txt": "x".repeat(40_000) });
  await desk.press("Test");
  await desk.press("Excel");
  await expect(page.getByRole("alert")).toContainText("essay");
});

test("a long test shows its progress and can be cancelled", async ({ desk, page }) => {
  // Far more than can be read before the click, on any machine.
  const endless = Buffer.concat(Array(5000).fill(gzipSync(payments["payments.txt"].repeat(10_000))));
  await desk.open({ "job.toml": payments["job.toml"].replace("payments.txt", "in.gz"), "in.gz": endless });
  await desk.press("Test");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await desk.press("Cancel");
  await expect(page.getByText("The test was cancelled.")).toBeVisible();
});
