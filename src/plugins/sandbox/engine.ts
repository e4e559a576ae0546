import { readFile } from "node:fs/promises";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { MEMORY_BYTES } from "../limits.ts";

const PAGE_BYTES = 65_536;
const INITIAL_PAGES = 256;
const STACK_BYTES = 512 * 1024;

/** Node has it, but only the browser's type library describes it. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

/** QuickJS's own limit misses most allocations in this build. The size of its whole memory is one that holds. */
class CappedMemory extends WebAssembly.Memory {
  /** Whether its last try to grow failed. An engine with no memory left cannot even make an error that says so. */
  exhausted = false;

  override grow(pages: number): number {
    this.exhausted = true;
    const before = super.grow(pages);
    this.exhausted = false;
    return before;
  }
}

export interface Engine {
  vm: QuickJSContext;
  memory: { exhausted: boolean };
}

/** It is never disposed of, nor is any value in it: the thread's end frees them all. */
export async function startEngine(): Promise<Engine> {
  // The bindings report a broken engine with a stack trace, which a script could repeat into the gateway's output.
  console.error = () => {};
  const memory = new CappedMemory({ initial: INITIAL_PAGES, maximum: MEMORY_BYTES / PAGE_BYTES });
  const { buffer } = new Uint8Array(await readFile(new URL("quickjs.wasm", import.meta.url)));
  const quickJs = await newQuickJSWASMModuleFromVariant(
    // Its types describe the CommonJS build, whose default export lies one level deeper.
    newVariant(variant as unknown as QuickJSSyncVariant, {
      wasmBinary: buffer,
      wasmMemory: memory,
    }),
  );
  return { vm: quickJs.newRuntime({ maxStackSizeBytes: STACK_BYTES }).newContext(), memory };
}
