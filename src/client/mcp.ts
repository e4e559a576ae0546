import type { Transport } from "./transport.ts";

export class McpApi {
  constructor(readonly transport: Transport) {}
}
