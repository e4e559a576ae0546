import type { ModelRef } from "../../run/model.ts";

export const DEMO: ModelRef = { name: "demo", provider: "demo", id: "rules-not-an-llm" };
