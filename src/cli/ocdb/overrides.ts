import { type Command, Option } from "commander";
import type { ForkRequest } from "../../client/index.ts";
import { invalid, repeated, word } from "./options.ts";

/** What `replay`, `test` and `try` can all change. */
export interface OverrideFlags {
  model?: string;
  provider?: string;
  promptVersion?: string;
}

export function withOverrides(command: Command): Command {
  return command
    .option("--model <id>", "another model: a model_name, or an id at the provider", word)
    .option("--provider <provider>", "the provider of --model", word)
    .option("--prompt-version <version>", "prompts/<version>.md, or an earlier run's, as the instructions", word)
    .hook("preAction", () => {
      const { model, provider } = command.opts<OverrideFlags>();
      if (provider && !model) throw new Error("--provider needs --model beside it.");
    });
}

export function overridesOf({ model, provider, promptVersion }: OverrideFlags): Partial<ForkRequest> {
  return { modelOverride: model ? { model, provider } : undefined, promptVersion };
}

export type Mock = [tool: string, text: string];

function mock(given: string): Mock {
  const [, tool, text = ""] = /^([^=]+)=(.*)$/s.exec(given) ?? [];
  return tool ? [tool, text] : invalid("Write it as TOOL=TEXT.");
}

export const mockOption = (): Option =>
  new Option("--mock <tool=text>", "the result that a tool's calls get; may be repeated").argParser(repeated(mock));
