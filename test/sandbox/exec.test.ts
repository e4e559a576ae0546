import { execCases } from "../tools/exec-cases.ts";

// With no working bubblewrap, exec is withheld and every case fails.
execCases("required");
