import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { API_KEY, calls, LocalModel, says } from "../support/model.ts";
import { runExported } from "../support/programs.ts";
import { PROTOCOLS } from "../support/protocols.ts";
import { ask, button, downloaded, field, shows, test } from "./support.ts";

const LANGUAGES = { curl: "curl", typescript: "TypeScript", python: "Python" };

// biome-ignore lint/suspicious/noTemplateCurlyInString: it must reach the model as it is written.
const AWKWARD = 'It\'s "$HOME" `id` $(id) ${x} \\n \\ 日本 👩‍👩‍👧\nJSON\n"""\n true,\n null\n</script>';

test.for(Object.keys(PROTOCOLS))(
  "%s: each exported program sends the conversation's own request",
  async (name, { site, open, onTestFinished }) => {
    const { dialect, model } = PROTOCOLS[name];
    const server = await LocalModel.start({ dialect });
    onTestFinished(server.close);
    const entry = {
      model_name: "test",
      model,
      api_base: server.url,
      api_keys: [API_KEY],
      custom_headers: { "X-Team": "the-team-secret" },
    };
    await site.configure({ model_list: [entry] }).gateway();
    const page = await open("/playground/agent");
    server.queue.push(says("One."), calls("list_dir", { path: "." }), says("Two."));
    await ask(page, AWKWARD);
    await ask(page, "And now?");
    const own = server.requests.at(-1);
    server.script = () => says("Asked anew.");

    await button(page, "Export as code").click();
    await shows(page.getByRole("dialog"), "MODEL_API_KEY", "HEADER_X_TEAM");
    for (const [language, label] of Object.entries(LANGUAGES)) {
      await page.getByRole("tab", { name: label }).click();
      const { text } = await downloaded(page, button(page, "Download"));
      expect(await field(page, "Program").locator("pre").textContent()).toBe(text);
      expect(text).not.toMatch(new RegExp(`${API_KEY}|the-team-secret`));
      if (language === "python") {
        writeFileSync(join(site.folder, "exported.py"), text);
        execFileSync("python3", ["-m", "py_compile", join(site.folder, "exported.py")]);
      }
      await expect(runExported(site.folder, language, text, {})).rejects.toThrow("MODEL_API_KEY");
      const { stdout } = await runExported(site.folder, language, text, {
        MODEL_API_KEY: API_KEY,
        HEADER_X_TEAM: "the-team-secret",
      });
      const { url, body, headers, response } = server.requests.at(-1);
      expect([url, body, stdout]).toEqual([own.url, own.body, response]);
      expect(stdout).toContain("Asked anew.");
      for (const header of [
        "authorization",
        "x-api-key",
        "x-goog-api-key",
        "anthropic-version",
        "anthropic-beta",
        "x-team",
      ])
        expect(headers[header], header).toBe(own.headers[header]);
    }
    expect([server.requests.length, server.violations]).toEqual([6, []]);
  },
);
