import { expect } from "@playwright/test";
import { CELL, GUTTER } from "../src/text/geometry";
import { fixed, payments, test, WHOLE } from "./desk";

test("the raw view shows line ends, tabs, NULs and bad bytes", async ({ desk }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": Buffer.from("a\tb\0c\xe9\r\nnext\n", "latin1") });
  await desk.go("Input");
  const lines = desk.panel("Raw text").locator(".line");
  await expect(lines).toHaveText(["1a→b∅c?CRLF", "2nextLF"]);
  await desk.box("Encoding").selectOption("windows-1252");
  await expect(lines.first()).toHaveText("1a→b∅céCRLF");
});

test("rules are reordered by keyboard and by their handles", async ({ desk, page }) => {
  const rules =
    '[preprocess]\nrules = [{ rule = "replace", old = "a", new = "b" }, { rule = "remove_nul" }, { rule = "uppercase" }]';
  await desk.open({ "job.toml": fixed(WHOLE, rules), "in.txt": "banana\n" });
  const result = async () => {
    await desk.go("Clean");
    return desk.rows("Clean records");
  };
  const handle = (rule: number) => page.getByRole("button", { name: `Move rule ${rule}:` });
  expect(await result()).toEqual(["BBNBNB"]);

  await desk.go("Pre-process");
  await handle(3).press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await expect(handle(1)).toBeFocused();
  expect(await result()).toEqual(["BANANA"]);

  await desk.go("Pre-process");
  await handle(2).dragTo(handle(1));
  expect(await desk.job()).toMatch(/"replace".*"uppercase".*"remove_nul"/s);
  await page.getByRole("switch").uncheck();
  expect(await result()).toEqual(["banana"]);
});

test("a header field is made by selecting text", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": "RATE *1.25\nfirst\n" });
  await desk.go("Headers");
  await desk.point("Text to pick from", 1, 5, 10);
  await desk.box("Name of field 1").fill("rate");
  await desk.box("Type of field 1").selectOption("Decimal");
  await desk.box("Decimals of field 1").fill("3");
  await desk.box("Trim start of field 1").fill("*");
  await expect(page.locator("td.value")).toHaveText("1.250");
  await desk.press("Start the records at line 2");
  await desk.press("Save");
  expect(desk.run("run", "job.toml", "--report", "report.json").stdout).toBe("all\nfirst\n");
  expect(desk.read("report.json")).toMatch(/"rate": ?"?1\.25/);
});

test("a value on the last line is picked from the end", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": "one\ntwo\nEND 02\n\n" });
  await desk.go("Headers");
  await desk.point("Text to pick from", 3, 4, 6);
  await expect(desk.box("Line of field 1")).toHaveValue("-1");
  await expect(page.locator("td.value")).toHaveText("02");
  await desk.press("End the records 1 line early");
  await expect(desk.stop("Clean")).toHaveText("Clean 2");
});

test("descriptors and header bytes are set in the form", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": "##\0\0\x04\0Oslo\0\0\x03\0Rio" });
  await desk.go("Input");
  await desk.box("Or record length").fill("rdw");
  await page.getByText("More settings").click();
  await desk.box("Header bytes").fill("2");
  await desk.box("Descriptors").selectOption("Little-endian, data only");
  await expect(desk.panel("Raw text").locator(".characters")).toHaveText(["Oslo", "Rio"]);
  await desk.go("Records");
  expect(await desk.rows("Typed rows")).toEqual(["Oslo", "Rio"]);
});

test("where positions count bytes, a cut lies where it is shown", async ({ desk }) => {
  await desk.open({ "job.toml": fixed(WHOLE, 'unit = "bytes"'), "in.txt": "東京Z1\nKöln Z2\n" });
  const text = desk.panel("Text to cut");
  const { x = 0 } = (await text.locator(".further").nth(3).boundingBox()) ?? {};
  const { x: left = 0 } = (await text.locator(".lines").boundingBox()) ?? {};
  await desk.point("Text to cut", 1, Math.round((x - left - GUTTER) / CELL) + 1);
  expect(await desk.rows("Typed rows")).toEqual(["東京,Z1", "Köln,Z2"]);
});

test("columns are cut, moved and joined by keyboard and by dragging", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed(WHOLE), "in.txt": "abcdefghij\n" });
  const keys = async (...names: string[]) => {
    for (const name of names) await page.getByRole("slider").press(name);
    return desk.rows("Typed rows");
  };
  expect(await keys("ArrowRight", "ArrowRight", "Enter", "ArrowRight", "Enter")).toEqual(["ab,c,defghij"]);
  expect(await keys("Shift+ArrowRight", "Enter")).toEqual(["ab,cd,efghij"]);
  expect(await keys("Enter")).toEqual(["ab,cdefghij"]);
  await desk.point("Text to cut", 0, 5, 8);
  expect(await desk.rows("Typed rows")).toEqual(["ab,cde,fgh,ij"]);
  await desk.point("Text to cut", 1, 2, 1);
  expect(await desk.rows("Typed rows")).toEqual(["a,bcde,fgh,ij"]);
  await desk.press("Remove this field");
  expect(await desk.rows("Typed rows")).toEqual(["a,fgh,ij"]);
});

test("a repair turns a reject into a clean record, and the field's mark follows", async ({ desk, page }) => {
  await desk.open({ "job.toml": fixed('{ name = "code", width = 4 }'), "in.txt": "1234\n56  \n" });
  await desk.go("Cleanse");
  const node = page.getByRole("treeitem", { name: "code" });
  await expect(node).toHaveAccessibleName("code: No restrictions");
  await node.click();
  await desk.box("Minimum length").fill("4");
  await expect(node).toHaveAccessibleName("code: Rejects");
  await expect(desk.stop("Rejected")).toHaveText("Rejected 1");
  await desk.box("If too short").selectOption("Pad the start");
  await expect(node).toHaveAccessibleName("code: Fully repaired");
  await desk.box("Required").check();
  await expect(node).toHaveAccessibleName("code: Partly repaired");
  await desk.press("Test");
  await expect(desk.panel("Repaired").locator(".change")).toHaveText("56 → 0056");
  expect(await desk.rows("Clean")).toEqual(["1234", "0056"]);
});

test("a number with a mark is rejected until the mark is given its sign", async ({ desk, page }) => {
  const amount = '{ name = "amount", width = 7, type = "decimal", scale = 2 }';
  await desk.open({ "job.toml": fixed(amount), "in.txt": "84.50CR\n12.00DR\n  33.10\n" });
  await desk.go("Records");
  await desk.press("amount Decimal");
  expect(await desk.rows("Typed rows")).toEqual(["33.10"]);
  await page.getByText("More settings").click();
  await desk.box("Means minus").fill("CR");
  await desk.box("Means plus").fill("DR");
  expect(await desk.rows("Typed rows")).toEqual(["-84.50", "12.00", "33.10"]);
  await desk.press("Save");
  expect(desk.run("run", "job.toml").stdout).toBe("amount\n-84.50\n12.00\n33.10\n");
});

test("an XML file's records are picked from its structure, and cleansed in a tree", async ({ desk, page }) => {
  const order = (id: number, items: string[]) =>
    `<order id="${id}">${items.map((sku) => `<item><sku>${sku}</sku></item>`).join("")}</order>`;
  await desk.open({ "orders.xml": `<orders>${order(1, ["A", "B"])}${order(2, ["LONG"])}</orders>` });
  await desk.upload("Choose a file", "orders.xml");
  await desk.press("Start a blank job");
  await desk.box("Format").selectOption("XML");
  await desk.go("Records");
  await desk.press("Add as record: order");
  await desk.press("Add as record: item");
  expect(await desk.rows("Typed rows")).toEqual(["A", "B", "LONG"]);

  await desk.go("Cleanse");
  const tree = await page
    .getByRole("treeitem")
    .evaluateAll((nodes) => nodes.map((node) => `${node.ariaLevel} ${node.ariaLabel ?? node.textContent}`));
  expect(tree).toEqual([
    "1 Whole job",
    "2 order record",
    "3 id: No restrictions",
    "3 item record",
    "4 sku: No restrictions",
  ]);
  await page.getByRole("tree").press("End");
  await desk.box("Maximum length").fill("1");
  await desk.press("Save");
  expect(desk.run("run", "job.toml", "--record", "order").stdout).toBe("id\n1\n");
});

test("a filter leaves records out, and an error action keeps them", async ({ desk }) => {
  await desk.open(payments);
  await desk.go("Filter");
  await desk.box("Keep each payment where").fill("amount > 100");
  expect(await desk.rows("Clean records")).toEqual(["00104217,Harbour Freight,2025-01-31,1250.00"]);
  await desk.go("Cleanse");
  await desk.box("Invalid date: Action").selectOption("Leave it empty");
  await desk.go("Filter");
  expect(await desk.rows("Clean records")).toContain("00105002,Northern Paper,,319.99");
});

test("HTML and script in a file and a job stay text", async ({ desk, page }) => {
  const html = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const field = `{ name = "${html}", width = 60, max_length = 55, if_long = { trim = "end" }, pattern = "<.*" }`;
  const notes = `name = "${html}"\nnotes = [{ title = "${html}", text = "${html}" }]\n`;
  await desk.open({ "job.toml": notes + fixed(field), "in.txt": `${html}\n${html}<b>x</b\nx${html}\n` });
  for (const control of [
    ...(await page.getByRole("navigation").getByRole("button").all()),
    page.getByTitle("Name and notes"),
    desk.button("Test"),
  ]) {
    await control.click();
    await desk.settle();
    await expect(page.locator("body img, body script")).toHaveCount(0);
  }
  await expect(desk.panel("Rejected")).toContainText(`x${html}`);
  await expect(desk.panel("Repaired")).toContainText(`${html}<b>x</b`);
  expect((await desk.rows("Clean"))[0]).toBe(html);
});

test("of 500 fields, only those in view are drawn, and the last can be reached", async ({ desk, page }) => {
  const numbers = Array.from({ length: 500 }, (_, index) => String(index + 1).padStart(4, "0"));
  const fields = numbers.map((number) => `\n{ name = "f${number}", width = 4 }`).join();
  await desk.open({ "job.toml": fixed(fields), "in.txt": `${numbers.join("")}\n`.repeat(300) });
  await desk.press("Previous field");
  await expect(desk.panel("Typed rows").getByRole("cell", { name: "0500" }).first()).toBeInViewport();
  await expect(desk.panel("Text to cut").getByRole("button", { name: "f0500" })).toBeInViewport();
  expect(await page.locator("main *").count()).toBeLessThan(2000);
});
