import fc from "fast-check";
import { expect, test } from "vitest";
import {
  propertiesOf,
  propertyTypes,
  schemaOf,
} from "../../src/console/agents/schema/properties.ts";
import { seeded, textOf } from "./fixtures.ts";

test("the editor reads back every schema that it writes", () => {
  const property = fc.record({
    name: fc.oneof(fc.string(), fc.constantFrom("__proto__", "a", "b")),
    type: fc.constantFrom(...Object.keys(propertyTypes)),
    description: fc.string(),
    options: textOf(["low", "high", ",", " "]),
    isRequired: fc.boolean(),
  });

  fc.assert(
    fc.property(
      fc.uniqueArray(property, { selector: ({ name }) => name.trim(), minLength: 2 }),
      (properties) => {
        const schema = schemaOf(properties);

        expect(JSON.parse(schemaOf(propertiesOf(schema)))).toEqual(JSON.parse(schema));
      },
    ),
    seeded,
  );
});

test.for([
  { type: "integer", minimum: 1 },
  { type: "object" },
  { type: "string", enum: ["a, b"] },
  { type: ["string"] },
  true,
])("a schema with the property %j is left to the JSON view", (value) => {
  const schemaWith = (a) =>
    JSON.stringify({
      additionalProperties: false,
      required: ["a"],
      properties: { a },
      type: "object",
    });

  expect(propertiesOf(schemaWith({ type: "string" }))).toHaveLength(1);
  expect(propertiesOf(schemaWith(value))).toBeUndefined();
});
