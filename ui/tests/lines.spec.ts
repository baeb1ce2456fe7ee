/** Any line of a file can be seen. */
import { expect } from "@playwright/test";
import { LINE } from "../src/text/geometry";
import { fixed, test } from "./desk";

const ROWS = 450_000;
const numbered = Array.from({ length: ROWS }, (_, index) => String(index + 1).padStart(6, "0"));
const long = {
  "job.toml": fixed('{ name = "n", width = 6, type = "integer" }'),
  "in.txt": `${numbered.with(299_999, "oops!!").join("\n")}\nEND 42\n`,
};
const TEXT = "Text to cut";

test("a long text is scrolled, and jumped in, to any line", { tag: "@firefox" }, async ({ desk }) => {
  await desk.open(long);
  const shows = async (line: number) => {
    await expect(desk.line(TEXT, line).locator(".characters")).toHaveText(numbered[line - 1] ?? "END 42");
    await expect(desk.line(TEXT, line)).toBeInViewport();
  };
  const scroll = (lines: number) => desk.panel(TEXT).evaluate((text, by) => text.scrollBy(0, by), lines * LINE);
  await scroll(200);
  await expect(desk.page.getByText("450,001 lines")).toBeVisible();
  await scroll(100);
  await shows(299);

  await desk.box("Go to line").fill("150,000");
  await desk.box("Go to line").press("Enter");
  await shows(150_000);
  for (const line of [249_500, 349_000]) {
    await scroll(99_500);
    await shows(line);
  }
  await desk.press("Go to the end");
  await shows(ROWS + 1);
  await desk.panel(TEXT).press("Home");
  await shows(1);
});

test("a value is picked from the trailer of a long file", async ({ desk, page }) => {
  await desk.open(long);
  await desk.go("Headers");
  await desk.press("Go to the end");
  await expect(desk.line("Text to pick from", ROWS + 1)).toContainText("END 42");
  await desk.point("Text to pick from", ROWS + 1, 4, 6);
  await expect(desk.box("Line of field 1")).toHaveValue("-1");
  await expect(page.locator("td.value")).toHaveText("42");
  await expect(page.locator(".shade.picked")).toBeInViewport();
});

test("a problem leads to its line", async ({ desk, page }) => {
  await desk.open(long);
  await desk.test();
  await desk.press("Line 300000");
  const text = "Text around the line";
  await expect(desk.line(text, 300_000)).toContainText("oops!!");
  await expect(desk.line(text, 300_001)).toBeInViewport();
  await expect(desk.panel(text).locator(".shade.wrong")).toBeInViewport();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});
