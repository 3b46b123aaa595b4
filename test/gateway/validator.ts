import { fullFormats } from "ajv-formats/dist/formats.js";
import { Ajv2020 } from "ajv8/dist/2020.js";

/** Gives the faults of a value under the schema at a pointer in the document. */
export function validatorOf(document: object) {
  const ajv = new Ajv2020({ strict: false, strictNumbers: true, ownProperties: true, formats: fullFormats });
  ajv.addSchema(JSON.parse(JSON.stringify(document)), "document");
  return (steps: string[], value: unknown): string => {
    const pointer = steps.map((step) => encodeURIComponent(step.replaceAll("/", "~1"))).join("/");
    const validate = ajv.getSchema(`document#/${pointer}`)!;
    return validate(value) ? "" : ajv.errorsText(validate.errors);
  };
}
