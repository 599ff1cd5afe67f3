import type { EndpointKind, EndpointOptions } from "../../../contract/kinds.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { field, type Values } from "../../forms/read.js";
import type { Visit } from "../../visit.js";

/* The setting `options` has a control for each option of the endpoint's kind. */

/** A template is left out, since it has an editor of its own. */
export function optionsOnForm(kind: EndpointKind): (keyof EndpointOptions)[] {
  return DESTINATIONS[kind].optionNames.filter((name) => name !== "template");
}

export function optionValues(kind: EndpointKind, options: EndpointOptions): Values {
  return Object.fromEntries(optionsOnForm(kind).map((name) => [name, options[name] ?? ""]));
}

/** A patch replaces all the options, so those that aren't among `names` are given as they are stored. */
export function readOptions(c: Visit, names: string[], stored?: EndpointOptions): EndpointOptions {
  return { ...stored, ...Object.fromEntries(names.map((name) => [name, field(c, name)])) };
}
