import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { notFound } from "../../contract/problem.js";
import { type CatalogEntry, examplesIn } from "../../features/catalog/event-types.js";
import { hasEveryWord, searchWords } from "../../lib/text-search.js";
import { visitedCatalog } from "../catalog.js";
import { Field } from "../components/fields.js";
import { QueryForm } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { Empty, Pager, Table } from "../components/parts.js";
import { field } from "../forms/read.js";
import { submit } from "../forms/submit.js";
import { useAccount } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";
import { EventTypePage, pathOfType, readExampleChoice, sendExample } from "./event-type.js";

const PAGE_SIZE = 50;

const Row: FC<{ type: CatalogEntry }> = ({ type }) => {
  const { t, basePath } = useAccount();
  const words = t.catalog;
  return (
    <tr>
      <td class="whole type">
        <a href={pathOfType(basePath, type.name)}>{type.name}</a>
      </td>
      <td class="whole">{type.description}</td>
      <td>
        <div class="row">
          {type.deprecated && <span class="badge warn">{words.deprecated}</span>}
          {examplesIn(type).length > 0 && <span class="badge">{words.example}</span>}
          {type.schema && <span class="badge">{type.enforce ? words.enforced : words.schema}</span>}
        </div>
      </td>
    </tr>
  );
};

const CatalogPage: FC<{ catalog: CatalogEntry[]; search?: string }> = ({
  catalog,
  search = "",
}) => {
  const { t, basePath, here, role } = useAccount();
  const words = t.catalog;
  const wanted = searchWords(search);
  const found = catalog.filter(({ name, description }) =>
    hasEveryWord(`${name} ${description}`, wanted),
  );
  const rest = found.filter(({ name }) => name > (here.searchParams.get("starting_after") ?? ""));
  const shown = rest.slice(0, PAGE_SIZE);
  return (
    <Page title={t.nav.catalog} subtitle={words.intro} about={null}>
      <div class="card stack">
        {catalog.length === 0 ? (
          <Empty
            title={words.emptyTitle}
            text={role === "operator" ? words.emptyForOperator : words.empty}
          />
        ) : (
          <QueryForm to={`${basePath}/event-types`} class="row finder">
            <Field name="q" label={words.search} value={search} />
            <button type="submit">{words.find}</button>
          </QueryForm>
        )}
        {catalog.length > 0 && shown.length === 0 && <p>{words.noMatch}</p>}
        {shown.length > 0 && (
          <Table headings={[words.type, t.form.description, words.details]}>
            {shown.map((type) => (
              <Row type={type} />
            ))}
          </Table>
        )}
        <Pager
          page={{
            data: shown.map(({ name }) => ({ id: name })),
            has_more: rest.length > PAGE_SIZE,
          }}
        />
      </div>
    </Page>
  );
};

/** A type's name may hold a slash, so the query names it. */
async function visitedType(c: Visit): Promise<CatalogEntry> {
  const type = (await visitedCatalog(c)).find(({ name }) => name === c.req.query("type"));
  if (!type) throw notFound("page");
  return type;
}

export const catalogPages = new Hono<PageEnv>()
  .get("/", async (c) =>
    c.req.query("type")
      ? render(c, <EventTypePage type={await visitedType(c)} />)
      : render(c, <CatalogPage catalog={await visitedCatalog(c)} search={field(c, "q")} />),
  )
  .post("/", async (c) => {
    const type = await visitedType(c);
    return submit(c, {
      page: () => <EventTypePage type={type} />,
      read: () => readExampleChoice(c, type),
      act: (choice) => sendExample(c, type, choice),
    });
  });
