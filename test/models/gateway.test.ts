import { describe, expect } from "vitest";
import { containing, MEMBER } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, says } from "../support/model.ts";
import { PROTOCOLS, test } from "../support/protocols.ts";

const NAMES = Object.keys(PROTOCOLS);
/** A summary would take the place of the signed turns. */
const configure = (site, model_name, model_list) =>
  site.configure({
    feedback: { enabled: false },
    defaults: { model_name, summarize_message_threshold: 100 },
    model_list,
  });

describe.concurrent("through the gateway", () => {
  test("one chat uses a tool on each protocol, with a restart between, and every signature comes home", async ({
    site,
    vendor,
  }) => {
    site.write("note", "the note's text");
    const servers = await Promise.all(NAMES.map(vendor));
    const entries = servers.map(({ entry }, index) => ({ ...entry, model_name: NAMES[index] }));
    entries.push(
      { model_name: "unused", model: "claude-cli/x" },
      { model_name: "login", model: "x", auth_method: "oauth" },
    );
    // An SDK that looked for itself would find these.
    const env = { ANTHROPIC_BASE_URL: site.model.url, OPENAI_BASE_URL: site.model.url, ANTHROPIC_API_KEY: "other-key" };
    for (const [index, server] of servers.entries()) {
      const gateway = await configure(site, NAMES[index], entries).gateway([], { env });
      server.queue.push(calls("read_file", { path: "note" }, { thought: `Private ${index}` }), says(`Read ${index}.`));
      site.telegram.say(MEMBER, "Read the note");
      await site.answered(MEMBER, `Read ${index}.`);
      expect(server.last().raw.match(/the note's text/g)).toHaveLength(index + 1);
      await eventually(() => expect(site.query("SELECT 1 FROM outbox WHERE status <> 'sent'")).toEqual([]));
      await gateway.kill("SIGTERM");
    }
    await site.gateway([], { env });
    for (const [index, server] of servers.entries()) {
      server.queue.push(says(`Back ${index}.`));
      site.telegram.say(MEMBER, `/model ${NAMES[index]}`);
      await site.answered(MEMBER, containing(NAMES[index]));
      site.telegram.say(MEMBER, "Again");
      await site.answered(MEMBER, `Back ${index}.`);
      expect(server.last().raw).toContain(server.requests[0].seal);
    }
    expect(site.telegram.texts(MEMBER).join()).not.toContain("Private");
    const printed = site.processes.flatMap(({ stdout, stderr }) => (stdout + stderr).trim().split("\n"));
    expect(printed.filter((line) => !/^✓ Gateway started|Commands are not confined/.test(line))).toEqual([]);
    expect(site.model.requests).toEqual([]);
  });

  test("a call whose arguments are cut off does not run, and the model is told", async ({ site, vendor }) => {
    const server = await vendor("anthropic");
    server.queue.push(calls("write_file", '{"path": "made", "content": "hal', { thought: "Hm", finish: "length" }));
    await configure(site, "m", [{ ...server.entry, model_name: "m" }]).gateway();
    site.telegram.say(MEMBER, "Write");
    await site.sees(MEMBER, "Hello.");
    expect(server.lastMessages.at(-1).content).toMatchObject([{ type: "tool_result", is_error: true }]);
    expect(() => site.read("made")).toThrow("ENOENT");
  });
});
