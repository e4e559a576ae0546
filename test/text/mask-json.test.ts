import { expect, test } from "vitest";
import { Masker } from "../../src/text/mask.ts";
import { maskedJson } from "../../src/text/mask-json.ts";

const masked = (json) => maskedJson(json, new Masker(["configured-secret"]));

test.for([
  ['{ "a" : 1.50, "b": "\\u00e9",\n"max_tokens": 12345678901234567890 }'],
  ['{"tools":[{"function":{"parameters":{"properties":{"token":{"type":"string"}}}}}]}'],
  [`{"signature":"AIza${"b".repeat(40)}"}`],
])("%s stays byte for byte", ([json]) => expect(masked(json)).toBe(json));

test.for([
  ['{"a": "configured\\u002dsecret", "the configured-secret key": 1}', '{"a": "[FILTERED]", "the [FILTERED] key": 1}'],
  ['{"password":{"old":[1234,"x"]},"next":"x"}', '{"password":{"old":["[FILTERED]","[FILTERED]"]},"next":"x"}'],
  ['{"parameters":{"token":"x"}}', '{"parameters":{"token":"[FILTERED]"}}'],
  ['{"arguments":"{\\"token\\": 7}"}', '{"arguments":"{\\"token\\": \\"[FILTERED]\\"}"}'],
  ['["data: {\\"cookie\\":7}\\n\\n"]', '["data: {\\"cookie\\":\\"[FILTERED]\\"}\\n\\n"]'],
])("%s is masked and stays valid", ([json, shown]) => expect(masked(json)).toBe(shown));
