import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { obedient, order } from "../support/agents.ts";
import { tokenOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { rounds, says } from "../support/model.ts";
import { answers, ask, button, field, isAt, PHONE, ran, reads, region, shows, test } from "./support.ts";

test("the link that picoclaw console prints signs in, and its token leaves the address", async ({
  chat,
  site,
  open,
}) => {
  await chat.start({ debug: { token: "a+token/with=marks&%41" } });
  const link = new URL((await site.run(["console"])).stdout.trim());
  expect(link.host).toBe(`localhost:${site.debugPort}`);
  const page = await open(link.pathname + link.hash, { token: "" });
  await shows(page.locator("main"), "No runs yet");
  await isAt(page, "/traces");

  const tab = await page.context().newPage();
  await tab.goto("/lab");
  await button(tab, "Sign out").click();
  await field(page, "Token").waitFor();
});

test("without a token it asks for one, says when it is wrong, and then opens the page that was asked for", async ({
  chat,
  site,
  open,
}) => {
  await chat.start();
  const { runId } = await ran(site, "Hi there");
  const page = await open(`/traces/${runId}`, { token: "" });
  await field(page, "Token").fill("wrong");
  await page.keyboard.press("Enter");
  await reads(page.getByRole("alert"), "The gateway does not take this token.");
  await field(page, "Token").fill(tokenOf(site));
  await page.keyboard.press("Enter");
  await reads(page.getByRole("heading", { level: 1 }), "Hi there");
});

test("a key that may only read can start nothing, and is shown out once it is revoked", async ({
  chat,
  site,
  open,
}) => {
  await chat.start();
  const { runId } = await ran(site, "Hi");
  const { key } = JSON.parse((await site.run(["keys", "add", "viewer", "--json"])).stdout);
  const page = await open(`/traces/${runId}`, { token: key });
  expect(await button(page, "Replay").isDisabled()).toBe(true);
  await page.getByRole("link", { name: "Playground" }).click();
  expect(await field(page, "Message").isDisabled()).toBe(true);
  await site.run(["keys", "revoke", "viewer"]);
  await reads(page.getByRole("alert"), "The gateway does not take this token.");
});

test("the first load is under 150 KB gzipped", async ({ chat, open }) => {
  await chat.start();
  for (const path of ["/traces", "/playground"]) {
    const page = await open(path);
    await page.getByRole("heading", { name: /No runs yet|Try a prompt/ }).waitFor();
    const entries = await page.evaluate(() =>
      ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type).map((entry) => entry.toJSON())),
    );
    const files = entries.filter(({ name }) => !name.includes("/api/"));
    const bodies = await Promise.all(files.map(async ({ name }) => (await page.request.get(name)).body()));
    expect(files.map(({ name }) => name)).toEqual(expect.arrayContaining([containing(".js"), containing(".css")]));
    expect(bodies.reduce((sum, body) => sum + gzipSync(body).length, 0)).toBeLessThan(150_000);
    expect(entries.reduce((sum, { transferSize }) => sum + transferSize, 0)).toBeLessThan(150_000);
  }
});

test("it follows the system's theme, and remembers another", async ({ chat, open }) => {
  await chat.start();
  const page = await open("/traces", { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]) < 128);
  const toggle = button(page, "Switch between light and dark");
  await toggle.waitFor();
  expect(await isDark()).toBe(true);
  await toggle.click();
  await eventually(async () => expect(await isDark()).toBe(false));
  await page.reload();
  await toggle.waitFor();
  expect(await isDark()).toBe(false);
});

test("the palette runs commands from the keyboard, puts recent ones first, and Esc closes one thing at a time", async ({
  chat,
  site,
  open,
}) => {
  await chat.start();
  const { runId } = await ran(site, "Hi");
  const page = await open("/traces");
  const options = page.getByRole("dialog").getByRole("option");
  async function command(text, keys = "Control+k") {
    await page.keyboard.press(keys);
    await field(page, "Command").fill(text);
    await page.keyboard.press("Enter");
  }
  await page.getByRole("link", { name: "Hi", exact: true }).waitFor();
  await command(runId);
  await isAt(page, `/traces/${runId}`);
  await command("go play", "Meta+k");
  await field(page, "Message").waitFor();
  await command("hide settings");
  await field(page, "System prompt").waitFor();
  await command("inspector");
  await isAt(page, "/playground?settings=open&inspect=overview");

  await page.reload();
  await field(page, "Message").focus();
  await page.keyboard.press("Control+k");
  await reads(
    options.filter({ hasText: "recent" }),
    "Show or hide the inspector recent",
    "Show or hide the settings recent",
    "Go to Playground recent",
  );
  await page.keyboard.press("ArrowDown");
  await reads(page.getByRole("dialog").getByRole("option", { selected: true }), "Show or hide the settings recent");
  await page.keyboard.press("Escape");
  await reads(options);
  await page.keyboard.type("Typed on");
  expect(await field(page, "Message").inputValue()).toBe("Typed on");
  await isAt(page, "/playground?settings=open&inspect=overview");
  await page.keyboard.press("Escape");
  await isAt(page, "/playground?settings=open");
  await page.keyboard.press("Escape");
  await isAt(page, "/playground");
});

const HOSTILE = [
  "<img src=x onerror=window.broken=1><script>window.broken=1</script>",
  "[run](javascript:window.broken=1) [inside](/api/runs) [out](https://example.invalid/page)",
  "![pixel](https://example.invalid/pixel.png)",
  '<iframe src="https://example.invalid"></iframe> <style>*{display:none}</style>',
].join("\n\n");

test("what people, models and tools write stays text", async ({ chat, site, open }) => {
  site.write("page.html", HOSTILE);
  chat.model.script = rounds(
    {
      calls: [
        ["read_file", { path: "page.html" }],
        ["read_file", { path: HOSTILE }],
      ],
    },
    says(`**Bold** ${HOSTILE}`),
  );
  await chat.start();
  const page = await open("/playground/agent?inspect=events");
  async function staysText(place) {
    await shows(place, "<img src=x onerror=window.broken=1>");
    expect(await page.locator("main").locator("img, script, iframe, style").count()).toBe(0);
    expect(await page.evaluate(() => window.broken)).toBeUndefined();
  }
  await ask(page, HOSTILE);
  await staysText(answers(page));
  await reads(answers(page).locator("strong"), "Bold");
  expect(
    await answers(page)
      .locator("a")
      .evaluateAll((links) => links.map(({ href, rel }) => [href, rel])),
  ).toEqual([
    ["https://example.invalid/page", containing("noopener")],
    ["https://example.invalid/pixel.png", containing("noopener")],
  ]);
  await page.getByRole("link", { name: "Trace", exact: true }).click();
  await region(page, "Tool calls").locator("summary").first().click();
  await staysText(field(page, "Result").first());
  await page.goto("/traces");
  await staysText(page.getByRole("table"));
});

test("the content security policy stops markup, inline code and requests to another site", async ({
  chat,
  site,
  open,
}) => {
  await chat.start();
  const page = await open("/traces");
  page.expectsViolations = true;
  const outcomes = await page.evaluate(async (elsewhere) => {
    const attempts = [
      () => Object.assign(document.body, { innerHTML: "<b>markup</b>" }),
      () => document.head.append(Object.assign(document.createElement("script"), { text: "window.broken = 1" })),
      () => fetch(elsewhere),
    ];
    return Promise.all(
      attempts
        .map(async (attempt) => attempt())
        .map((tried) =>
          tried.then(
            () => false,
            () => true,
          ),
        ),
    );
  }, site.model.url);
  expect(outcomes).toEqual([true, true, true]);
  expect(site.model.requests).toEqual([]);
  expect((await page.request.get("/traces")).headers()["content-security-policy"]).toMatch(
    /default-src 'none'.*frame-ancestors 'none'/,
  );
});

test("on a phone every view fits the screen, and the playground's sidebar is a drawer", async ({
  chat,
  site,
  open,
}) => {
  chat.model.script = obedient;
  await chat.start({ models: ["other"] });
  const { runId } = await ran(site, order("read_file", { path: `${"long".repeat(60)}.txt` }));
  const page = await open("/traces", PHONE);
  const fits = async () =>
    expect(await page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBe(375);

  await button(page, "Filters").tap();
  await field(page, "Finding").selectOption("any");
  await fits();
  await page.getByRole("link", { name: /^Call read_file/ }).tap();
  await isAt(page, `/traces/${runId}`);
  await button(page, "Replay").tap();
  await fits();
  await button(page, "Run the fork").tap();
  await region(page, "Outcome").waitFor();
  await fits();

  await page.getByRole("link", { name: "Playground" }).tap();
  await button(page, "Conversations").tap();
  await page.getByRole("tab", { name: "Agent" }).tap();
  await button(page, "New conversation").tap();
  await isAt(page, "/playground/agent");
  await field(page, "Message").fill("Hi");
  await button(page, "Send").tap();
  await reads(answers(page), "Re: Hi");
  await button(page, "Inspector").tap();
  await shows(page.getByRole("tabpanel"), "Messages 2");
  await fits();
});

test("a page says when the gateway is out of reach, and catches up when it is back", async ({ chat, open }) => {
  await chat.start();
  const page = await open("/traces");
  await shows(page.locator("main"), "No runs yet");
  await chat.gateway.kill();
  await reads(page.getByRole("status"), containing("out of reach"));
  chat.say("While it was down");
  await chat.restart();
  await page.getByRole("link", { name: "While it was down" }).waitFor();
  await reads(page.getByRole("status"));
});

test("a tablet's list has room for the question, and code in a right-to-left answer keeps its order", async ({
  chat,
  site,
  open,
}) => {
  chat.model.queue.push(says("שלום `f(1);`\n\n```js\nconst a = f(1);\n```\n\nThen \\(x^2\\)."));
  await chat.start();
  await ran(site, "Hi");
  const page = await open("/traces", { viewport: { width: 768, height: 1000 } });
  expect((await page.locator("td.topic").boundingBox()).width).toBeGreaterThan(160);
  await page.getByRole("link", { name: "Hi", exact: true }).click();
  const answer = page.locator(".dialogue .markdown");
  await shows(answer, "Then \\(x^2\\).");
  const directions = await answer
    .locator("> p, code, pre")
    .evaluateAll((all) => all.map((each) => getComputedStyle(each).direction));
  expect(directions).toEqual(["rtl", "ltr", "ltr", "ltr"]);
});
