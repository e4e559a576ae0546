import type { Transport } from "./transport.ts";

export class PluginsApi {
  constructor(readonly transport: Transport) {}
}
