import { hash } from "node:crypto";
import { API_KEY, pieces } from "./model.ts";

export const PLACEHOLDER = "skip_thought_signature_validator";

/** Of a call's name, or of "text". */
export const geminiSignature = (model, subject) => hash("sha256", `gemini ${model} ${subject}`, "base64url");

const modelIn = (url) => /^\/v1beta\/models\/([^/:]+):streamGenerateContent\?alt=sse$/.exec(url)?.[1];
const FIELDS = ["contents", "systemInstruction", "generationConfig", "tools", "toolConfig", "safetySettings"];
const NAME = /^[a-z_][\w.:-]{0,127}$/i;

function declarationProblem({ name, parameters, parametersJsonSchema }) {
  if (!NAME.test(name) || (parameters && parametersJsonSchema)) return "bad declaration";
  if (/"(\$\w+|oneOf|allOf|const|additionalProperties)":/.test(JSON.stringify(parameters))) return "unknown name";
  return /"\$(ref|schema)":"/.test(JSON.stringify(parametersJsonSchema)) ? "reference to undefined schema" : undefined;
}

function partProblem({ text, functionCall, functionResponse, thoughtSignature }, model) {
  if (text === "" || text?.isWellFormed() === false) return "bad text";
  if (functionCall && !(NAME.test(functionCall.name) && functionCall.args?.constructor === Object)) return "bad call";
  if (functionResponse && functionResponse.response?.constructor !== Object) return "response is not an object";
  const accepted = [undefined, PLACEHOLDER, geminiSignature(model, functionCall?.name ?? "text")];
  return accepted.includes(thoughtSignature) ? undefined : "corrupted thought signature";
}

function problemWith({ url, headers, body }) {
  const model = modelIn(url);
  if (!model) return `no route ${url}`;
  if (headers["x-goog-api-key"]?.startsWith(API_KEY) !== true || headers.authorization) return "bad key";
  if (Object.keys(body).some((key) => !FIELDS.includes(key))) return "unknown name";
  const { thinkingLevel, thinkingBudget } = body.generationConfig.thinkingConfig ?? {};
  if (thinkingLevel && model.includes("2.5")) return "thinking level is not supported";
  if (model.includes("pro") && (thinkingBudget === 0 || thinkingLevel === "minimal")) return "it must think";
  const declarations = body.tools?.[0].functionDeclarations;
  if (declarations?.length === 0) return "tools is empty";
  const problems = (declarations ?? []).map(declarationProblem);
  let open = [];
  let before = "";
  for (const { role, parts } of body.contents) {
    const [calls, responses] = ["functionCall", "functionResponse"].map((key) => parts.filter((part) => part[key]));
    const keys = (list) =>
      String(list.map((part) => part.functionCall ?? part.functionResponse).map((f) => f.id + f.name));
    if (parts.length === 0) return "parts is empty";
    if (keys(responses) !== keys(open)) return "responses do not match the calls";
    if (calls[0] && before !== "user") return "a call must follow a user turn or a response";
    if (calls[0] && !calls[0].thoughtSignature && model.startsWith("gemini-3")) return "missing thought signature";
    problems.push(...parts.map((part) => partProblem(part, model)));
    [open, before] = [calls, role];
  }
  return before === "user" ? problems.find(Boolean) : "must end with the user";
}

function eventsOf({ text = "", calls = [], finish, thought, cached }, _, record) {
  record.seal = thought && geminiSignature(modelIn(record.url), calls[0]?.[0] ?? "text");
  const parts = [
    ...(thought ? [{ text: thought, thought: true }] : []),
    ...pieces(text).map((piece) => ({ text: piece })),
    ...calls.map(([name, args], index) => ({
      functionCall: { name, args },
      thoughtSignature: index === 0 ? record.seal : undefined,
    })),
  ];
  const last = { text: "", thoughtSignature: calls[0] ? undefined : record.seal };
  const finishReason = { length: "MAX_TOKENS", content_filter: "SAFETY" }[finish] ?? finish ?? "STOP";
  const counts = { promptTokenCount: 100, candidatesTokenCount: 6, thoughtsTokenCount: 4 };
  return [
    ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    {
      candidates: [{ content: { role: "model", parts: [last] }, finishReason }],
      usageMetadata: { ...counts, cachedContentTokenCount: cached },
    },
  ];
}

export const gemini = { root: "/v1beta", problemWith, eventsOf };
