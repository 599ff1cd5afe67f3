import type { Child, FC } from "hono/jsx";
import { useUi } from "../ui.js";
import { QueryForm } from "./forms.js";
import { Live } from "./live.js";

interface FilteredListProps {
  /** These query parameters narrow the list. */
  names: readonly string[];
  fields: Child;
  /** This comes after the results, and does not update itself. */
  after?: Child;
  /** The children are the results. There are none if the query was refused. */
  children?: Child;
}

/** Shows a list that updates itself, with its filters. On a narrow screen the list comes first. */
export const FilteredList: FC<FilteredListProps> = ({ names, fields, after, children }) => {
  const { t, here } = useUi();
  const inUse = names.filter((name) => here.searchParams.get(name)).length;
  return (
    <div class="stack filtered">
      <div id="filters">
        <QueryForm class="filters" to={here.pathname}>
          {fields}
          <div class="row">
            <button type="submit">{t.deliveries.filter}</button>
            {here.search && <a href={here.pathname}>{t.deliveries.clear}</a>}
          </div>
        </QueryForm>
      </div>
      {children && (
        <>
          <a class="to-filters" href="#filters">
            {t.deliveries.filters(inUse)}
          </a>
          <Live id="results" class="stack">
            {children}
          </Live>
          {after}
        </>
      )}
    </div>
  );
};
