const STOCK_MODELS = new Map(
  Object.entries({
    openai: "gpt-5.4",
    anthropic: "claude-sonnet-4-6",
    gemini: "gemini-2.5-flash",
    openrouter: "openrouter/auto",
    deepseek: "deepseek-chat",
    groq: "llama-3.3-70b-versatile",
    mistral: "mistral-small-latest",
    cerebras: "llama-3.3-70b",
    nvidia: "meta/llama-3.1-8b-instruct",
    zhipu: "glm-4.7",
    moonshot: "moonshot-v1-8k",
    volcengine: "doubao-pro-32k",
    qwen: "qwen-plus",
    avian: "deepseek/deepseek-v3.2",
    minimax: "MiniMax-M2.5",
    longcat: "LongCat-Flash-Thinking",
    modelscope: "Qwen/Qwen3-235B-A22B-Instruct-2507",
    ollama: "llama3",
  }),
);

/** The id to go by when only the provider has been named. */
export const stockModelOf = (provider: string): string | undefined => STOCK_MODELS.get(provider);
