import { expect } from "vitest";
import { UNSTORED } from "../support/canary.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { answers, button, field, reads, region, shows, test } from "./support.ts";

const CASES = [
  ["A wrong rule", "Failed tool", "There is no note travel.md"],
  ["Too good to be true", "Empty search", "(parental leave) found nothing"],
  ["A deploy gone wrong", "Cut-off answer", "stopped at max_tokens after 40 tokens"],
  ["No straight answer", "Loop", "was called 6 times"],
  ["A costly one-liner", "Bloated context", "came from the result of read_note"],
];

async function breakRun(page, complaint) {
  await page.getByRole("link", { name: "Failure lab" }).first().click();
  await page.getByRole("button", { name: complaint }).click();
  await page.getByRole("heading", { name: "What went wrong?" }).waitFor();
}

test("each case makes a real broken run, asks for the cause, and only then shows the finding", async ({
  chat,
  site,
  open,
}) => {
  // None of it may reach the lab's runs.
  await chat.start({
    models: ["light"],
    defaults: { model_fallbacks: ["light"], routing: { enabled: true, light_model: "light" } },
  });
  const page = await open("/traces");
  for (const [complaint, cause, evidence] of CASES) {
    await breakRun(page, complaint);
    expect(await region(page, "Findings").count()).toBe(0);
    await button(page, cause).click();
    await reads(page.getByRole("status"), containing("Right."));
    await reads(region(page, "Findings").getByRole("article"), containing(evidence));
  }
  await breakRun(page, "A wrong rule");
  await button(page, "Loop").click();
  await reads(page.getByRole("status"), containing("Not this time."));
  await shows(region(page, "Findings"), "Failed tool");

  await page.getByRole("link", { name: "Open the trace to replay it" }).click();
  await button(page, "Replay").click();
  await field(page, "Policy for read_note").selectOption("mock_result");
  await field(page, "Result of read_note").fill("Second class only.");
  await button(page, "Run the fork").click();
  await shows(region(page, "Outcome"), "first class is fine", "Second class only.");
  expect([chat.model.requests, site.telegram.texts(1)]).toEqual([[], []]);
});

test("with bodies off, the skeleton still gives each cause away", async ({ chat, open }) => {
  await chat.start({}, [], UNSTORED);
  const page = await open("/lab");
  for (const [complaint, cause] of CASES) {
    await breakRun(page, complaint);
    await button(page, cause).click();
    await reads(page.getByRole("status"), containing("Right."));
  }
});

test("the demo prints a link to a console that has its turn, the playground and the lab", async ({ site, browser }) => {
  const demo = site.spawn(["demo", "--stay"]);
  const [link] = await eventually(() => {
    expect(demo.stdout).toContain("🦞 Done");
    return /(?<=^Console: )\S+/m.exec(demo.stdout);
  });
  const page = await browser.newPage();
  await page.goto(link);
  await page.getByRole("link", { name: /add call the plumber/ }).waitFor();
  await page.getByRole("link", { name: "Playground" }).click();
  await page.getByRole("tab", { name: "Agent" }).click();
  await button(page, "Show me what Agent mode can do").click();
  await button(page, "Send").click();
  await button(page, "12").click();
  await shows(page.locator(".metrics"), "Sum of the products 660");
  await reads(page.frameLocator("iframe").frameLocator("iframe").getByRole("heading"), "7 × 12 = 84");
  await button(page, "List the files").click();
  await reads(answers(page), containing("The table of 12 is ready"), containing("table-of-12.csv"));
  await breakRun(page, "No straight answer");
  expect((await demo.kill("SIGINT")).code).toBe(0);
  expect(demo.stdout.match(/🦞/g)).toHaveLength(1);
  await page.close();
});
