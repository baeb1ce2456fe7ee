/** Rejects are corrected on the page, or come back to it as a file. */
import { expect } from "@playwright/test";
import { type Desk, fixed, test } from "./desk";

const FIELDS = '{ name = "id", width = 4 }, { name = "n", width = 2, type = "integer", max = 50 }';
const stock = { "job.toml": fixed(FIELDS), "in.txt": "A00105\nA002x6\nA00307\nA00499\n" };

async function correct(desk: Desk, label: string, text: string): Promise<Record<string, string>> {
  await desk.box(label).fill(text);
  await desk.box(label).press("Enter");
  return desk.figures();
}

const verdicts = (desk: Desk) => desk.panel("Corrected").locator(".badge");

test("a corrected cell joins the clean download, once and in its place", { tag: "@firefox" }, async ({ desk }) => {
  await desk.open(stock);
  expect(await desk.test()).toMatchObject({ read: "4", clean: "2", rejected: "2" });
  await correct(desk, "Correct n on line 2", "77");
  await expect(verdicts(desk)).toHaveText(["Still rejected"]);
  expect(await correct(desk, "Correct n on line 2", "6")).toMatchObject({ read: "4", clean: "3", rejected: "1" });
  await expect(verdicts(desk).first()).toHaveText("Now clean");
  expect(await desk.downloaded("CSV")).toBe("id,n\nA001,5\nA002,6\nA003,7\n");
  await desk.unpackRejects();
  expect(desk.read("unpacked/rejected.txt")).toBe("A00499\n");
  expect(desk.read("in.txt")).toBe(stock["in.txt"]);
});

test("corrections outlast a reload and an edit of the job, and can be taken back", async ({ desk }) => {
  await desk.open(stock);
  await desk.test();
  await correct(desk, "Correct n on line 2", "6");
  await correct(desk, "Correct n on line 4", "9");
  await desk.reload();
  await desk.go("Records");
  await desk.press("Next field");
  await desk.box("Name").fill("count");
  await desk.test();
  expect(await desk.downloaded("CSV")).toBe("id,count\nA001,5\nA002,6\nA003,7\nA004,9\n");
  await desk.press("Take back correction 1");
  await desk.figures();
  expect(await desk.downloaded("CSV")).toBe("id,count\nA001,5\nA003,7\nA004,9\n");
});

test("a value that does not fit its field is refused, and moves no other", async ({ desk }) => {
  await desk.open(stock);
  await desk.test();
  expect(await correct(desk, "Correct n on line 2", "006")).toMatchObject({ clean: "2", rejected: "2" });
  await expect(verdicts(desk)).toHaveText(["Not made"]);
  await correct(desk, "Correct n on line 2", "06");
  await expect(verdicts(desk)).toHaveText(["Now clean"]);
});

test("a line of the wrong length is corrected whole", async ({ desk }) => {
  await desk.open({ ...stock, "in.txt": "A00105\nA002 06!\n" });
  await desk.test();
  await correct(desk, "Correct line 2", "A00206");
  expect(await desk.downloaded("CSV")).toBe("id,n\nA001,5\nA002,6\n");
});

test("a corrected child brings back its whole XML document", async ({ desk }) => {
  const job = `[input]
path = "in.txt"
format = "xml"

[[record]]
name = "order"
path = "/o/order"
fields = [{ name = "id", path = "@id" }]

[[record]]
name = "item"
parent = "order"
path = "item"
fields = [{ name = "n", type = "integer" }]
`;
  const text = '<o><order id="1"><item><n>1</n></item><item><n>two</n></item></order></o>';
  await desk.open({ "job.toml": job, "in.txt": text });
  expect((await desk.test()).clean).toBeUndefined();
  expect(await correct(desk, "Correct n on line 1", "2")).toEqual({ read: "3", clean: "3" });
});

test("another file replaces a corrected one only when that is confirmed", async ({ desk }) => {
  await desk.open({ ...stock, "next.txt": "B00101\nB002x2\n" });
  await desk.test();
  await correct(desk, "Correct n on line 2", "6");
  await desk.drop("next.txt");
  await expect(desk.notice).toContainText("drops the 1 correction");
  await desk.press("Read it anyway");
  await desk.test();
  expect(await desk.downloaded("CSV")).toBe("id,n\nB001,1\n");
});

const behindJunk = {
  "job.toml": fixed(FIELDS, '[preprocess]\nrules = [{ rule = "remove_first", count = 4 }]\n'),
  "in.txt": "JUNKA00105\nA002x6\n",
};

for (const dropped of [["rejected.txt"], ["rejected.txt", "rejected.txt.jsonl"]]) {
  test(`a drop of ${dropped.join(" and ")} is read as --resubmit reads it`, async ({ desk }) => {
    await desk.open(behindJunk);
    await desk.test();
    await desk.unpackRejects();
    desk.write("unpacked/rejected.txt", desk.read("unpacked/rejected.txt").replace("x", "0"));
    await desk.drop(...dropped.map((name) => `unpacked/${name}`));
    await expect(desk.notice).toContainText("is read as a reject file");
    await desk.test();
    expect(await desk.downloaded("CSV")).toBe("id,n\nA002,6\n");
    expect(desk.run("run", "job.toml", "unpacked/rejected.txt", "--resubmit").stdout).toBe("id,n\nA002,6\n");
  });
}

test("a reject file with a name of its own is read as one by the switch", async ({ desk, page }) => {
  await desk.open({ ...behindJunk, "from the clerk.txt": "A00206\n" });
  await desk.drop("from the clerk.txt");
  await desk.go("Input");
  await page.getByRole("switch", { name: "Reject file" }).click();
  await desk.go("Records");
  expect(await desk.rows("Typed rows")).toEqual(["A002,6"]);
});

test("the page asks about a file that is named as the job names its rejects", async ({ desk }) => {
  const job = `${behindJunk["job.toml"]}[rejects]\nto = "bad/{input}"\n`;
  await desk.open({ ...behindJunk, "job.toml": job, "mended/in.txt": "A00206\n" });
  desk.run("run", "job.toml");
  await desk.drop("bad/in.txt.jsonl", "mended/in.txt");
  await expect(desk.notice).toContainText("with its reasons");
  await desk.drop("mended/in.txt");
  await desk.press("Read it as a reject file");
  expect(await desk.rows("Typed rows")).toEqual(["A002,6"]);
});

test("taking back one cell's correction leaves that of the next cell", async ({ desk }) => {
  const twoNumbers = ["a", "b"].map((name) => `{ name = "${name}", width = 1, type = "integer" }`).join();
  await desk.open({ "job.toml": fixed(twoNumbers), "in.txt": "xy\n" });
  await desk.test();
  await correct(desk, "Correct a on line 1", "1");
  await correct(desk, "Correct b on line 1", "2");
  await desk.press("Take back correction 1");
  await desk.figures();
  await correct(desk, "Correct a on line 1", "3");
  expect(await desk.downloaded("CSV")).toBe("a,b\n3,2\n");
});
