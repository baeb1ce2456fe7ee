/** Elements and segments get their parents as they are added. */
import { expect } from "@playwright/test";
import { test } from "./desk";

for (const [format, text, parent, child, key] of [
  ["XML", '<o><order id="7"><item><sku>A</sku></item></order></o>', "order", "item", "id"],
  ["JSON", '{"orders":[{"id":7,"items":[{"sku":"A"}]}]}', "orders", "items", "id"],
] as const) {
  test(`a child in ${format} gets its parent, and is offered the parent's key`, async ({ desk, page }) => {
    await desk.open({ "in.dat": text });
    await desk.drop("in.dat");
    await desk.press("Start a blank job");
    await desk.box("Format").selectOption(format);
    await desk.go("Records");
    await desk.press(`Add as record: ${parent}`);
    await desk.press(`Add as record: ${child}`);
    expect(await desk.job()).toContain(`parent = "${parent}"`);
    await page.getByRole("button", { name: new RegExp(`^Parent's key: .*${key}`) }).click();
    expect(await desk.rows("Typed rows")).toEqual(["A,7"]);
  });
}

const ORDERS = "BGM+220+PO7'DTM+137'NAD+BY'LIN+1'QTY+5'DTM+2'PRI+9'LIN+2'QTY+6'DTM+2'PRI+8'UNS+S'";

for (const order of ["BGM LIN QTY PRI DTM", "BGM DTM NAD LIN QTY PRI", "PRI DTM QTY LIN BGM", "DTM PRI LIN"]) {
  test(`segments that are added as ${order} get the parents of their loops, and lose no row`, async ({
    desk,
    page,
  }) => {
    await desk.open({ "in.edi": `UNB+UNOA:1+A+B+250101:1200+1'UNH+1+ORDERS:D:96A:UN'${ORDERS}UNT+14+1'UNZ+1+1'` });
    await desk.drop("in.edi");
    await desk.press("Start a blank job");
    await desk.box("Format").selectOption("EDIFACT");
    await desk.go("Records");
    await page.setViewportSize({ width: 1280, height: 1400 });
    for (const tag of order.split(" ")) await desk.press(`Add as record: ${tag}`);
    const withParentKey = async (record: string) => {
      await desk.press(record);
      await page.getByRole("button", { name: /^Parent's key: / }).click();
      return desk.rows("Typed rows");
    };
    const document = order.includes("BGM") ? "PO7" : "1";
    expect(await withParentKey("pri")).toEqual(["9,1", "8,2"]);
    expect(await withParentKey("dtm")).toEqual(["137", "2", "2"].map((date) => `${date},${document}`));
  });
}

test("the children of an element that is removed go on reading", async ({ desk }) => {
  const job = `[input]\npath = "in.txt"\nformat = "xml"\n[[record]]\nname = "item"\npath = "/o/order/item"\nfields = [{ name = "sku" }]\n`;
  await desk.open({ "job.toml": job, "in.txt": '<o><order id="7"><item><sku>A</sku></item></order></o>' });
  await desk.press("Add as record: order");
  await desk.press("Record settings");
  await desk.press("Remove this record type");
  expect(await desk.job()).toBe(job);
});
