import type { Transport } from "./transport.ts";

export class SettingsApi {
  constructor(readonly transport: Transport) {}
}
