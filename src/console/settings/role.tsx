import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ModelChoice, ModelRole } from "../../client/settings.ts";
import { Select } from "../ui/fields.tsx";
import { type Saving, SettingForm } from "./form.tsx";
import { ModelFields } from "./model-fields.tsx";

const WORDS: Readonly<Record<ModelRole, [title: string, about: string]>> = {
  chat: ["Chat", "Answers wherever no other model has been chosen."],
  ocr: ["OCR", "Reads the text in an image, for the tool ocr."],
  drawing: ["Drawing", "Draws pictures, for the tool generate_image."],
  transcription: ["Transcription", "Turns voice notes and dictation into text."],
  embedding: ["Embedding", "Lets memory_search go by meaning. With none, it goes by words."],
};

export const ROLES = Object.keys(WORDS) as ModelRole[];

/** No name begins with a space. */
const NEW = " new";

export function RoleForm({ use, settings, save }: Saving & { use: ModelRole }): JSX.Element {
  const { models, roles, providers, locked } = settings;
  const { name: present, overriddenBy, warning } = roles[use];
  const [title, about] = WORDS[use];
  // Only what was touched, so that the rest follows a save by another role that shares the model.
  const [{ name = present, ...edits }, setDraft] = useState<ModelChoice>({});
  const model = models.find((each) => each.name === name);
  const sharers = ROLES.filter((other) => other !== use && name && roles[other].name === name);
  const choice = name ? { ...edits, name: name === NEW ? undefined : name } : null;
  return (
    <SettingForm
      {...{ title, about, overriddenBy }}
      locked={Boolean(locked)}
      changed={name !== present || Object.values(edits).some((value) => value !== undefined)}
      onSave={() => save({ [use]: choice })}
      onDiscard={() => setDraft({})}
    >
      {warning && <p class="notice warn">{warning}</p>}
      <Select
        label="Model"
        value={name}
        disabled={Boolean(overriddenBy)}
        options={[
          ...(use === "chat" && present ? [] : [["", "None"] as const]),
          ...models.map((each) => each.name),
          [NEW, "A new model…"],
        ]}
        onChange={(chosen) => setDraft({ name: chosen })}
      />
      {model?.fixed && <p class="muted small">{model.fixed}</p>}
      {(model ? !model.fixed : name === NEW) && (
        <ModelFields {...{ model, edits, providers }} onEdit={(more) => setDraft({ name, ...edits, ...more })} />
      )}
      {sharers.length > 0 && (
        <p class="muted small">
          Changes to this model also apply to: {sharers.map((each) => WORDS[each][0]).join(", ")}.
        </p>
      )}
    </SettingForm>
  );
}
