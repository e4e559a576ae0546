import { expect } from "vitest";
import { clientOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { API_KEY } from "../support/model.ts";
import { call, test } from "./support.ts";

const OGG = Buffer.from("OggS\0\x02 a recording");

async function withScope(site, scope) {
  const { stdout } = await site.run(["keys", "add", `${scope}er`, "--scope", scope, "--json"]);
  return clientOf(site, JSON.parse(stdout).key).roles;
}

test("with every role set: a recording is transcribed, only chat models are offered, and doctor knows each", async ({
  chat,
  site,
  roles,
}) => {
  await chat.start({
    model_list: roles.model_list.filter(({ model_name }) => model_name !== "other"),
    voice: { model_name: "ears" },
    tools: {
      ocr: { model_name: "eyes" },
      generate_image: { model_name: "brush" },
      memory_search: { model_name: "embed" },
    },
  });
  const [reader, runner] = [await withScope(site, "read"), await withScope(site, "run")];
  const recording = new Blob([OGG], { type: "video/webm" });
  expect(await runner.transcribe(recording)).toEqual({ text: "What time is it?" });
  expect(chat.model.recordings).toEqual([{ model: "ears-1", name: "recording.ogg", bytes: OGG }]);
  await expect(reader.transcribe(recording)).rejects.toThrow("needs the scope run");
  await expect(runner.rebuildIndex()).rejects.toThrow("needs the scope admin");
  for (const junk of ["", "Words"]) await expect(runner.transcribe(new Blob([junk]))).rejects.toThrow("is not a WebM");
  await expect(runner.transcribe(new Blob([OGG, Buffer.alloc(25 << 20)]))).rejects.toThrow("larger than 25 MiB");
  chat.model.transcription = { status: 401, body: { error: { message: `Wrong key ${API_KEY}` } } };
  await expect(runner.transcribe(recording)).rejects.toThrow(
    "ears could not transcribe it. HTTP 401: Wrong key [FILTERED]",
  );

  expect(Object.values((await reader.get()).roles)).toEqual(
    ["eyes", "brush", "ears", "embed"].map((model) => ({ model, usable: true, problem: null })),
  );
  expect((await clientOf(site).getInfo()).info.models).toEqual(["test", "eyes"]);
  expect((await site.run(["status"])).stdout).toMatch(/eyes \(ocr\).*brush \(drawing\).*embed \(embedding\)/s);
  const { checks } = JSON.parse((await site.run(["doctor", "--json"])).stdout);
  expect(checks.filter(({ subject }) => subject.startsWith("model ")).map(({ text }) => text)).toEqual([
    "openai/test-1 answers.",
    containing("No recording was sent"),
    "openai/eyes-1 answers.",
    containing("Nothing was drawn"),
    "openai/embed-1 gives vectors of 4 numbers.",
  ]);
});

test("a role that is missing or broken says so, and the search goes on by words", async ({ chat, site, roles }) => {
  site.write("memory/MEMORY.md", "The cat sleeps.");
  await chat.start({ model_list: roles.model_list, tools: { memory_search: { model_name: "embd" } } });
  const api = clientOf(site).roles;
  const problem = containing('tools.memory_search.model_name is ignored. The model "embd" is not in model_list');
  expect((await api.get()).roles).toMatchObject({
    transcription: { model: null, usable: false, problem: null },
    embedding: { model: "embd", usable: false, problem },
  });
  await expect(api.transcribe(new Blob([OGG]))).rejects.toMatchObject({
    status: 409,
    message: "voice.model_name is not set.",
  });
  await expect(api.rebuildIndex()).rejects.toMatchObject({ status: 409, message: problem });
  const result = await call(site, "memory_search", { query: "cat" });
  expect([result, result]).toEqual([problem, containing("The cat sleeps.")]);
});
