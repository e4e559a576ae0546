import { LocalBus } from "../../src/bus/local.ts";
import { busContract } from "./contract.ts";

busContract("in one process", async () => Array(2).fill(new LocalBus()));
