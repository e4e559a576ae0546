import { useReducer } from "preact/hooks";

/** For a view of something that changes outside of its state. */
export function useRedraw(): () => void {
  const [, dispatch] = useReducer((count: number) => count + 1, 0);
  return () => dispatch(undefined);
}
