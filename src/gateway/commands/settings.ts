import { clip } from "../../text/clip.ts";
import { messageOf } from "../../text/errors.ts";
import { code, fenced } from "../../text/markdown.ts";
import { didYouMean } from "../../text/suggest.ts";
import { feedbackMode } from "../agents/presentation.ts";
import { type Command, type Invocation, reply, typed } from "./command.ts";

const SHARED = "Others share this chat, so only a member can change that.";

const FEEDBACK_MODES = new Map([
  ["off", "Tool calls are not shown in this chat."],
  ["on", "Tool calls show in one message, which is edited as the turn goes."],
  ["separate", "Each tool call gets a message of its own."],
]);

const mayChange = ({ arrival, direct }: Invocation): boolean => direct || arrival.principal.trust === "member";

export const clear: Command = (invocation) =>
  invocation.perSender || mayChange(invocation)
    ? invocation.store.commands.clear(invocation.arrival, "Cleared. Your next message starts a new conversation.")
    : reply(invocation, SHARED);

export const feedback: Command = async (invocation) => {
  const { store, arrival, roster, channel } = invocation;
  if (channel.structured) return reply(invocation, "This client is sent every tool call, and chooses what to show.");
  const wanted = invocation.argument.toLowerCase();
  if (wanted !== "default" && !FEEDBACK_MODES.has(wanted)) {
    const mode = feedbackMode(roster.config, await store.notes.preferences(arrival.replyTo));
    return reply(
      invocation,
      `${FEEDBACK_MODES.get(mode)} To change that, send ${typed(channel, "feedback")} with \`off\`, \`on\`, \`separate\` or \`default\`.`,
    );
  }
  if (!mayChange(invocation)) return reply(invocation, SHARED);
  const choice = wanted === "default" ? undefined : wanted;
  return store.commands.prefer(
    arrival,
    "feedback",
    choice,
    FEEDBACK_MODES.get(feedbackMode(roster.config, { feedback: choice })) ?? "",
  );
};

/** Another model spends the operator's money, which reaches beyond a guest's own conversation. */
export const model: Command = async (invocation) => {
  const { store, arrival, argument, roster, agent, channel } = invocation;
  const { names, fixed, named } = roster.models;
  const usual = await agent.modelFor({});
  const member = arrival.principal.trust === "member";
  const uses = (name: string): string => `This chat uses ${code(name)}.`;
  if (!argument) {
    const { name } = await agent.modelFor(await store.notes.preferences(arrival.replyTo));
    const choices = names.map((each) => `- ${code(each)}${each === usual.name ? " (default)" : ""}`).join("\n");
    const offer =
      member && names.length > 1
        ? ` To change it, send ${typed(channel, "model NAME")} with one of:\n\n${choices}`
        : "";
    return reply(invocation, name || offer ? uses(name || "no model") + offer : "No model is set up.");
  }
  if (!member) return reply(invocation, "Only a member can change the model.");
  if (fixed) return reply(invocation, `${uses(usual.name)} It was set with \`--model\`.`);
  const name =
    names.find((each) => each === argument) ?? names.find((each) => each.toLowerCase() === argument.toLowerCase());
  // With routing on, naming the usual model is how a chat keeps the light one out.
  const routed = roster.config.agents.defaults.routing.enabled;
  if ((name === usual.name && !routed) || (!name && argument.toLowerCase() === "default"))
    return store.commands.prefer(arrival, "model", undefined, uses(usual.name));
  if (!name) {
    const asked = clip(argument, 100);
    const hint = didYouMean(asked, names, code);
    return reply(invocation, `There is no model ${code(asked)}.${hint} ${typed(channel, "model")} lists them.`);
  }
  try {
    named(name);
  } catch (error) {
    return reply(invocation, `${code(name)} cannot be used.\n${fenced(messageOf(error))}`);
  }
  return store.commands.prefer(arrival, "model", name, uses(name));
};
