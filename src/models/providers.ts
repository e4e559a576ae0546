export type ProtocolName = "chat-completions" | "responses" | "anthropic" | "gemini";

export interface Provider {
  name: string;
  /** Chat completions, unless it says otherwise. */
  protocol?: ProtocolName;
  /** Absent where each customer has an address of their own. */
  base?: string;
  /** It is reached by a login, a program or signed requests, which we lack. */
  unsupported?: boolean;
  aliases?: readonly string[];
  /** Runs on the operator's own machine, so needs no key. */
  local?: boolean;
  /** The stem of its usual variables, where that is not its name in upper case. */
  variable?: string;
  /** Some of its ids begin with its own name, as `openrouter/auto` does. */
  prefixesOwnIds?: boolean;
  /** Its ids begin with the model's maker, as `google/gemma-3-12b` does. */
  namesMakers?: boolean;
  /** Nobody else can run its models, so at another address they still cost what this vendor of the price list asks. */
  relayedFrom?: string;
}

const DASHSCOPE = "aliyuncs.com/compatible-mode/v1";

export const PROVIDERS: readonly Provider[] = [
  { name: "openai", base: "https://api.openai.com/v1", aliases: ["gpt"], relayedFrom: "openai" },
  { name: "anthropic", base: "https://api.anthropic.com/v1", aliases: ["claude"], relayedFrom: "anthropic" },
  { name: "openrouter", base: "https://openrouter.ai/api/v1", prefixesOwnIds: true, relayedFrom: "openrouter" },
  { name: "deepseek", base: "https://api.deepseek.com/v1" },
  { name: "groq", base: "https://api.groq.com/openai/v1", prefixesOwnIds: true },
  { name: "mistral", base: "https://api.mistral.ai/v1" },
  { name: "cerebras", base: "https://api.cerebras.ai/v1" },
  { name: "nvidia", base: "https://integrate.api.nvidia.com/v1", prefixesOwnIds: true },
  { name: "venice", base: "https://api.venice.ai/api/v1" },
  { name: "avian", base: "https://api.avian.io/v1", namesMakers: true },
  { name: "novita", base: "https://api.novita.ai/openai", namesMakers: true },
  { name: "vivgrid", base: "https://api.vivgrid.com/v1" },
  { name: "zhipu", base: "https://open.bigmodel.cn/api/paas/v4", aliases: ["glm"] },
  { name: "zai", base: "https://api.z.ai/api/coding/paas/v4", aliases: ["z.ai", "z-ai"] },
  { name: "moonshot", base: "https://api.moonshot.cn/v1", aliases: ["kimi"] },
  { name: "volcengine", base: "https://ark.cn-beijing.volces.com/api/v3", aliases: ["doubao"] },
  { name: "siliconflow", base: "https://api.siliconflow.cn/v1", namesMakers: true },
  { name: "shengsuanyun", base: "https://router.shengsuanyun.com/api/v1", namesMakers: true },
  { name: "minimax", base: "https://api.minimaxi.com/v1" },
  { name: "longcat", base: "https://api.longcat.chat/openai" },
  { name: "modelscope", base: "https://api-inference.modelscope.cn/v1", namesMakers: true },
  { name: "mimo", base: "https://api.xiaomimimo.com/v1" },
  { name: "qwen-portal", base: `https://dashscope.${DASHSCOPE}`, aliases: ["qwen", "tongyi"], variable: "DASHSCOPE" },
  {
    name: "qwen-intl",
    base: `https://dashscope-intl.${DASHSCOPE}`,
    aliases: ["qwen-international", "dashscope-intl"],
    variable: "DASHSCOPE",
  },
  { name: "qwen-us", base: `https://dashscope-us.${DASHSCOPE}`, aliases: ["dashscope-us"], variable: "DASHSCOPE" },
  {
    name: "alibaba-coding",
    base: "https://coding-intl.dashscope.aliyuncs.com/v1",
    aliases: ["coding-plan", "qwen-coding"],
  },
  { name: "ollama", base: "http://localhost:11434/v1", local: true },
  { name: "llamacpp", base: "http://localhost:8080/v1", aliases: ["llama.cpp", "llama-cpp"], local: true },
  { name: "vllm", base: "http://localhost:8000/v1", local: true, namesMakers: true },
  { name: "lmstudio", base: "http://localhost:1234/v1", local: true, namesMakers: true },
  { name: "litellm", base: "http://localhost:4000/v1", local: true },
  { name: "gpt4free", base: "http://localhost:1337/v1", aliases: ["g4f"], local: true },
  {
    name: "anthropic-messages",
    protocol: "anthropic",
    base: "https://api.anthropic.com/v1",
    variable: "ANTHROPIC",
    relayedFrom: "anthropic",
  },
  {
    name: "alibaba-coding-anthropic",
    protocol: "anthropic",
    base: "https://coding-intl.dashscope.aliyuncs.com/apps/anthropic",
    aliases: ["coding-plan-anthropic"],
    variable: "ALIBABA_CODING",
  },
  {
    name: "gemini",
    protocol: "gemini",
    base: "https://generativelanguage.googleapis.com/v1beta",
    aliases: ["google"],
    relayedFrom: "google",
  },
  {
    name: "openai-responses",
    protocol: "responses",
    base: "https://api.openai.com/v1",
    variable: "OPENAI",
    relayedFrom: "openai",
  },
  { name: "azure", protocol: "responses", aliases: ["azure-openai"], variable: "AZURE_OPENAI", relayedFrom: "azure" },
  // Listed so that they get a clear error. Taken for part of a model id, they would send their key to OpenAI.
  { name: "bedrock", unsupported: true },
  { name: "antigravity", unsupported: true },
  { name: "claude-cli", unsupported: true },
  { name: "codex-cli", unsupported: true },
  { name: "github-copilot", aliases: ["copilot", "github_copilot"], unsupported: true },
];

export function providerNamed(name: string): Provider | undefined {
  const wanted = name.toLowerCase();
  return PROVIDERS.find((provider) => provider.name === wanted || provider.aliases?.includes(wanted));
}

export function variablesOf({ name, variable = name.toUpperCase().replaceAll("-", "_") }: Provider): {
  key: string;
  base: string;
} {
  return { key: `${variable}_API_KEY`, base: `${variable}_BASE_URL` };
}
