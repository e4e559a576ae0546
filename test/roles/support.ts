import { expect } from "vitest";
import { obedient, order } from "../support/agents.ts";
import { test as base } from "../support/contract.ts";
import { clientOf, runOf } from "../support/debug.ts";
import { sendJson, serve } from "../support/http.ts";
import { API_KEY } from "../support/model.ts";

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

/** Each is a direction in the space of vectors, so words of one group are near although they share no letters. */
const MEANINGS = [/\b(cat|pet|kitten)\b/i, /\b(train|journey|railway)\b/i, /\b(invoice|bill|payment)\b/i];

const PARAMETERS = {
  "/v1/embeddings": ["model", "input", "encoding_format", "dimensions"],
  "/v1/images/generations": ["model", "prompt", "size", "quality", "n"],
};

function problemWith({ url, headers }, body) {
  if (!PARAMETERS[url]) return `no route ${url}`;
  if (headers.authorization !== `Bearer ${API_KEY}`) return "no key";
  if (headers["content-type"] !== "application/json") return "not JSON";
  const unknown = Object.keys(body).find((key) => !PARAMETERS[url].includes(key));
  if (unknown) return `Unknown parameter: '${unknown}'`;
  if (!body.model) return "model is missing";
  const texts = body.input ?? [body.prompt];
  if (texts.length < 1 || texts.length > 10) return "too few or too many inputs";
  if (!texts.every((text) => text?.trim() && text.isWellFormed())) return "an empty or broken text";
  if (body.input?.some((text) => Buffer.byteLength(text) > 1536)) return "an input is over 512 tokens";
  return body.size && !/^\d+x\d+$/.test(body.size) ? "bad size" : undefined;
}

/** Embeds and draws. It refuses what providers refuse, and lists those refusals in `violations`. */
class RoleServer {
  violations = [];
  /** Every text that it has embedded, and the body of every request for a picture. */
  embedded = [];
  drawings = [];
  size = 4;
  picture = { b64_json: PNG.toString("base64") };
  /** `[status, body]` for the next requests. Undefined lets one pass. */
  faults = [];

  async start() {
    const { url, close } = await serve((...call) => this.#handle(...call));
    return Object.assign(this, { url, close });
  }

  #vector(text) {
    return Array.from({ length: this.size }, (_, place) => MEANINGS[place]?.test(text) ?? 0.1).map(Number);
  }

  #handle(request, raw, response) {
    if (request.url.startsWith("/files/")) {
      if (request.headers.authorization) this.violations.push("the key went with a download");
      return response.end(PNG);
    }
    const body = JSON.parse(raw);
    const problem = problemWith(request, body);
    if (problem) this.violations.push(problem);
    const fault = problem ? [400, { error: { message: problem } }] : this.faults.shift();
    if (fault) return sendJson(response, ...fault);
    if (body.prompt) {
      this.drawings.push(body);
      return sendJson(response, 200, { created: 1, data: [this.picture] });
    }
    this.embedded.push(...body.input);
    const data = body.input.map((text, index) => ({ object: "embedding", index, embedding: this.#vector(text) }));
    sendJson(response, 200, { object: "list", data: data.reverse() });
  }
}

/** A fixture: the server, and the config's `model_list` with an entry for each role. */
export async function roles({ site }, use) {
  const server = await new RoleServer().start();
  const entry = (name, api_base) => ({ model_name: name, model: `openai/${name}-1`, api_base, api_keys: [API_KEY] });
  server.model_list = [
    ...["test", "eyes", "ears"].map((name) => entry(name, site.model.url)),
    ...["brush", "embed", "other"].map((name) => entry(name, `${server.url}/v1`)),
  ];
  site.model.script = obedient;
  await use(server);
  server.close();
  expect(server.violations).toEqual([]);
}

export const test = base.extend({ roles });

/** Has the agent make one call, and resolves with the result that the model was given. */
export async function call(site, tool, args) {
  const client = clientOf(site);
  const { run } = await client.createRun({ message: order(tool, args) });
  await client.waitForRun(run.runId);
  return site.model.results.at(-1);
}

/** The trace of a run in the playground's Agent mode. */
export async function atDesk(site, message) {
  const client = clientOf(site);
  const { conversation } = await client.playground.create("agent");
  await client.playground.ask(conversation.id, { text: message });
  const run = await runOf(client, message);
  return (await client.getTrace(run.runId)).trace;
}
