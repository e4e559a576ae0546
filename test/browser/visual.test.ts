import { createSocket } from "node:dgram";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { eventually, serve } from "../support/http.ts";
import { calls, says } from "../support/model.ts";
import { callHome, hostilePage } from "./hostile-page.ts";
import { answers, ask, button, field, reads, shows, test, textsOf } from "./support.ts";

/** Has the model show a page, and returns the console's figure and the page in it. */
async function shown(chat, page, title, html) {
  chat.model.queue.push(calls("show_visual", { title, html }), says("Shown."));
  await ask(page, `Show ${title}`);
  const figure = page.getByRole("figure", { name: title, exact: true });
  await figure.scrollIntoViewIfNeeded();
  return { figure, inside: figure.frameLocator("iframe").frameLocator("iframe") };
}

const heightOf = async (figure) => (await figure.locator("iframe").boundingBox()).height;

/** Notes each connection and each datagram, whether or not a request follows. */
async function listener() {
  const heard = new Set();
  const { server, port, close } = await serve((_request, _body, response) => response.end());
  server.on("connection", () => heard.add("tcp"));
  const udp = createSocket("udp4").on("message", () => heard.add("udp"));
  await once(udp.bind(port, "127.0.0.1"), "listening");
  onTestFinished(() => {
    close();
    udp.close();
  });
  return { heard, host: `127.0.0.1:${port}` };
}

const calculator = (
  away,
) => `\uFEFF<!doctype html><html><head><style>output { color: rgb(1, 2, 3) }</style></head><body>
<form onsubmit="result.value = eval(sum.value)"><input id="sum" aria-label="Sum"></form><output id="result"></output>
<a href="${away}">Away</a> <a href="#more" onclick="more.innerHTML = '<p style=height:400px>More</p>'">Down</a>
<svg width="9" height="9"><circle r="9"/></svg><canvas width="7" height="7"></canvas><img alt="Drawn"><div id="more"></div>
<script>document.images[0].src = document.querySelector("canvas").toDataURL()</script></body></html>`;

test("a model's page is interactive, grows with its content, and is dark only if it allows that", async ({
  chat,
  open,
}) => {
  await chat.start();
  // An emulated scheme would be forced on every frame.
  const page = await open("/playground/agent", { colorScheme: null });
  const { figure, inside } = await shown(chat, page, "Calculator", calculator(chat.model.url));
  await reads(figure.locator("figcaption"), "Calculator The agent's page Stop page");
  await inside.getByRole("link", { name: "Away" }).press("Enter");
  await field(inside, "Sum").fill("6 * 7");
  await field(inside, "Sum").press("Enter");
  await reads(inside.locator("output"), "42");
  const colourOf = (selector) => inside.locator(selector).evaluate((element) => getComputedStyle(element).color);
  expect(await colourOf("output")).toBe("rgb(1, 2, 3)");
  expect(await inside.getByAltText("Drawn").evaluate((image) => image.naturalWidth)).toBe(7);

  await eventually(async () => expect(await heightOf(figure)).toBeLessThan(150));
  await inside.getByRole("link", { name: "Down" }).press("Enter");
  await eventually(async () => expect(await heightOf(figure)).toBeGreaterThan(450));

  expect(await colourOf("body")).toBe("rgb(0, 0, 0)");
  await button(page, "Switch between light and dark").click();
  const inDark = () => inside.locator("html").evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches);
  await eventually(async () => expect(await inDark()).toBe(true));
  expect(await colourOf("body")).toBe("rgb(0, 0, 0)");
  await inside.locator("html").evaluate((root) => root.style.setProperty("color-scheme", "light dark"));
  expect(await colourOf("body")).toBe("rgb(255, 255, 255)");
  await reads(inside.locator("output"), "42");

  await button(figure, "Full screen").click();
  await eventually(async () => expect(await heightOf(page.getByRole("dialog"))).toBeGreaterThan(720));
});

test("a hostile page reaches neither the console nor the network", async ({ chat, open }) => {
  const [{ heard, host }, control] = [await listener(), await listener()];
  await chat.start();
  const page = await open("/playground/agent", { hostileFrames: true });
  const escapes = [];
  for (const event of ["popup", "dialog", "download", "crash"]) page.on(event, () => escapes.push(event));

  const { figure, inside } = await shown(chat, page, "Hostile", hostilePage(host));
  const address = page.url();
  await inside.getByText("messages: tried").waitFor();
  const outcomes = await textsOf(inside.getByRole("listitem"));
  expect(outcomes.filter((line) => !/: (refused|tried)$/.test(line))).toEqual([]);
  expect(outcomes).toHaveLength(39);

  await inside.locator("body").evaluate(() => parent.postMessage(1e9, "*"));
  await eventually(async () => expect(await heightOf(figure)).toBe(720));

  for (const [title, html] of Object.entries({
    Script: `<script>location = "http://${host}/"</script>`,
    Refresh: `<meta http-equiv="refresh" content="0; url=http://${host}/">`,
    Form: `<form method="post" action="http://${host}/"></form><script>document.forms[0].submit()</script>`,
    Console: `<script>location = "${address}"</script>`,
  })) {
    const leaving = await shown(chat, page, title, html);
    await shows(leaving.figure.frameLocator("iframe").locator("body"), "tried to go to another address");
  }

  // Outside the frame the same script is heard, and by then anything from inside would have been.
  const free = await page.context().newPage();
  await free.setContent(callHome(control.host));
  await eventually(() => expect([...control.heard].sort()).toEqual(["tcp", "udp"]));
  expect([...heard]).toEqual([]);
  expect(escapes).toEqual([]);
  expect(page.url()).toBe(address);
  expect(await textsOf(inside.getByRole("listitem"))).toEqual(outcomes);
});

test("a page that loops for ever leaves the console usable, and can be stopped", async ({ chat, open }) => {
  await chat.start();
  const page = await open("/playground/agent");
  const html = `<button onclick="setTimeout(() => { console.log('looping'); for (;;); }, 200)">Loop</button>`;
  const { figure, inside } = await shown(chat, page, "Loop", html);
  await Promise.all([
    page.waitForEvent("console", (message) => message.text() === "looping"),
    button(inside, "Loop").dispatchEvent("click"),
  ]);
  await ask(page, "Still there?");
  await reads(answers(page).last(), "Hello.");
  await button(figure, "Stop page").click();
  await shows(figure, "The page is stopped.");
  await button(figure, "Start again").click();
  await button(inside, "Loop").waitFor();
});
