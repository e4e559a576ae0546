import { useKept } from "./kept.tsx";
import { useRoute } from "./router.tsx";

/** The list with its filters, and the playground's conversation, as they were left. */
export function useWayBack(): Record<"traces" | "playground", string> {
  const [section = "", id] = useRoute().parts;
  const addresses = useKept<string>("addresses");
  if (section === "playground" || !id) addresses.set(section, location.pathname + location.search);
  return { traces: addresses.get("traces") ?? "/traces", playground: addresses.get("playground") ?? "/playground" };
}
