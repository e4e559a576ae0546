import type { Model } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { chatCompletionsModel } from "./chat-completions/model.ts";

export function modelAt(endpoint: Endpoint): Model {
  return chatCompletionsModel(endpoint);
}
