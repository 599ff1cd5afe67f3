import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { Endpoint, EndpointPatch } from "../../../contract/endpoints.js";
import { EndpointOptions } from "../../../contract/kinds.js";
import { parse } from "../../../contract/parse.js";
import { notFound } from "../../../contract/problem.js";
import { Field } from "../../components/fields.js";
import { changedFields, field, type Values } from "../../forms/read.js";
import { submitOrTry } from "../../forms/trials.js";
import { writerOnly } from "../../guards.js";
import { takesTemplate } from "../../kinds/index.js";
import { useUi } from "../../ui.js";
import { type PageEnv, render, type Visit, visitedEndpoint } from "../../visit.js";
import { saveChanges } from "../endpoint-form/routes.js";
import { Editor, type EditorProps, previewTyped, Reference } from "./editor.js";
import type { Previewed } from "./preview.js";
import { sampleOptions } from "./samples.js";

const valuesOf = ({ options }: Endpoint): Values => ({ template: options.template ?? "" });

const TemplateEditor: FC<EditorProps> = (props) => {
  const words = useUi().t.template;
  const { endpoint, path } = props;
  return (
    <Editor {...props} title={words.title} to={`${path}/template`} edits={valuesOf(endpoint)}>
      <p>
        {words.intro} <q>{words.example}</q>
      </p>
      {endpoint.transformation?.enabled && <p class="notice plain">{words.scriptFirst}</p>}
      <Field name="template" type="textarea" label={words.label} hint={words.hint} />
      <Reference summary={words.reference} terms={Object.entries(words.paths)} isOpen>
        {words.rules}
      </Reference>
    </Editor>
  );
};

async function page(c: Visit, previewed?: Previewed): Promise<Child> {
  const samples = await sampleOptions(c);
  return <TemplateEditor {...visitedEndpoint(c)} {...{ samples, previewed }} />;
}

/** Options are replaced as a set, so the others are sent again. */
function readOptions(c: Visit): Pick<EndpointPatch, "options"> {
  const { template, ...others } = visitedEndpoint(c).endpoint.options;
  const typed = field(c, "template");
  return { options: parse(EndpointOptions, typed ? { ...others, template: typed } : others) };
}

export const templatePages = new Hono<PageEnv>()
  .use("/:id/template", (c, next) => {
    if (!takesTemplate(visitedEndpoint(c).endpoint.kind)) throw notFound("page");
    return next();
  })
  .get("/:id/template", writerOnly, async (c) => render(c, await page(c)))
  .post("/:id/template", (c) =>
    submitOrTry(c, {
      page,
      tried: async () => page(c, await previewTyped(c, () => readOptions(c))),
      read: () =>
        changedFields(c, valuesOf(visitedEndpoint(c).endpoint)).size > 0 ? readOptions(c) : {},
      act: (patch) => saveChanges(c, patch),
    }),
  );
