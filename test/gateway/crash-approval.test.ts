import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../support/contract.ts";
import { crashing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";

const MODEL = ["model.requested", "model.replied"];
const TOOL = ["tool.started", "tool.finished"];
const EVENTS = [
  ...["run.started", "file.received", ...MODEL, "approval.requested", "run.signalled", "approval.decided", ...TOOL],
  ...[...MODEL, ...TOOL, ...MODEL, "run.ended"],
];

/** A turn with a file that comes in, a call that needs approval, a file that goes out, a placeholder and streaming. */
function scriptTurn(chat) {
  chat.model.script = rounds(
    calls("exec", { command: "cat uploads/a.txt >> effects" }),
    calls("send_file", { path: "uploads/a.txt" }),
    says("All done now."),
  );
  chat.site.configure({
    tools: { approval: "everyone" },
    channel: { placeholder: { enabled: true } },
    settings: { streaming: { enabled: true } },
  });
  chat.say("Go", { files: [{ kind: "file", name: "a.txt", mime: "text/plain", bytes: Buffer.from("once") }] });
  void chat.press(chat.dm, "Approve");
}

describe.concurrent("kill -9 around an approval and files", () => {
  test("the scripted turn has exactly the events that are crashed after", async ({ chat, site }) => {
    scriptTurn(chat);
    await site.gateway();
    await chat.answered(chat.dm, "All done now.");
    expect(site.query("SELECT type FROM events ORDER BY position").map(({ type }) => type)).toEqual(EVENTS);
  });

  for (const [index, type] of EVENTS.entries()) {
    test(`after event ${index + 1}, ${type}`, async ({ chat, site }) => {
      scriptTurn(chat);
      expect((await site.spawn(["gateway"], crashing(`event:${index + 1}`)).exited).code).toBe("SIGKILL");
      await site.gateway();
      await eventually(() => expect(chat.statuses).toEqual(["completed"]));
      await chat.settled();

      const texts = chat.platform.read(chat.dm);
      expect(texts.filter((text) => text === "All done now.")).toHaveLength(1);
      expect(texts).toContain("[file a.txt]");
      expect(texts.findLast((text) => text.includes("Allow this call"))).toContain("✓ Approved");
      expect(chat.events("approval.requested")).toHaveLength(1);
      const effects = existsSync(join(site.workspace, "effects")) ? site.read("effects") : "";
      expect(chat.model.results[0].includes("outcome unknown") ? ["", "once"] : ["once"]).toContain(effects);
    });
  }
});
