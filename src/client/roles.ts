import type { Transport } from "./transport.ts";

export class RolesApi {
  constructor(readonly transport: Transport) {}
}
