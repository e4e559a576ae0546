import type { ThinkingLevel } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { effortOf, gptVersion } from "../effort.ts";

/** The fields that set a level. There is no common one, and many servers refuse a field that they do not know. */
export function thinkingFields({ ref, thinking }: Endpoint, withTools: boolean): object {
  return thinking ? fieldsFor(ref.provider, ref.id, thinking, withTools) : {};
}

function fieldsFor(provider: string, id: string, level: ThinkingLevel, withTools: boolean): object {
  const on = level !== "off";
  const switched = { thinking: { type: on ? "enabled" : "disabled" } };
  const effort = effortOf(level, id);
  switch (provider) {
    case "openai":
    case "litellm":
      // From GPT-5.4, only Responses takes reasoning together with tools.
      return provider === "openai" && withTools && (gptVersion(id) ?? 0) >= 5.4 && effort !== "none"
        ? {}
        : { reasoning_effort: effort };
    case "ollama":
      return { reasoning_effort: effort };
    case "groq":
    case "cerebras":
      return id.includes("gpt-oss") ? { reasoning_effort: effort } : {};
    case "openrouter":
      return { reasoning: on && level !== "adaptive" ? { effort: level } : { enabled: on } };
    case "deepseek":
      return { ...switched, ...(level === "xhigh" && { reasoning_effort: "max" }) };
    case "zhipu":
    case "zai":
    case "moonshot":
    case "volcengine":
    case "mimo":
      return switched;
    case "qwen-portal":
    case "qwen-intl":
    case "qwen-us":
    case "alibaba-coding":
    case "modelscope":
    case "siliconflow":
      return { enable_thinking: on };
    case "vllm":
    case "llamacpp":
      return { chat_template_kwargs: { enable_thinking: on } };
    default:
      return {};
  }
}
