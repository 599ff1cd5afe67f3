import { type Connection, connect } from "../connection.js";
import { CliError, note, type Report } from "../output.js";
import { count, countOf, offerToGoOn, progressNotes } from "../progress.js";
import { importApplications } from "./applications.js";
import { importEventTypes } from "./event-types.js";
import { type ImportResult, type Loss, type Run, type Subject, Unfit } from "./run.js";
import { ServerError } from "./server.js";
import { baseOf, checkAccess, sourceAt, targetAt } from "./servers.js";
import { isLoopback } from "./urls.js";

interface Options extends Connection {
  from: string;
  dryRun?: boolean;
}

type Counts = Record<ImportResult | "not_imported", number>;
type CountsByKind = Record<Subject["kind"], Counts>;

const LABELS: Record<Loss["effect"], string> = {
  changed: "Changed",
  disabled: "Disabled",
  differs: "Left as it is",
  not_imported: "Not imported",
};

const nounOf = (kind: string): string => kind.replace("_", " ");

function lineFor({ kind, id, application }: Subject, { effect, detail }: Loss): string {
  const subject = `${nounOf(kind)} ${id}${application ? ` of ${application}` : ""}`;
  const rest = kind === "application" && effect === "not_imported" ? ", with its endpoints" : "";
  // A line break in Svix's text would pass for a line of the report.
  return `${LABELS[effect]}: ${subject}${rest}: ${detail}`.replaceAll("\n", "\\n");
}

function tracker(counts: CountsByKind, report: Report): Run["track"] {
  const show = progressNotes();
  return async (subject, work) => {
    let losses: Loss[] = [];
    const outcome = await work(losses).catch((error) => {
      if (!(error instanceof ServerError || error instanceof Unfit)) throw error;
      losses = [{ effect: "not_imported", detail: error.message }];
      return "not_imported" as const;
    });
    for (const loss of losses) report({ ...subject, ...loss }, lineFor(subject, loss));
    counts[subject.kind][outcome]++;
    const seen = Object.entries(counts).map(([kind, { created, existing, not_imported }]) =>
      countOf(created + existing + not_imported, nounOf(kind)),
    );
    show(`  ${seen.join(", ")}`);
    return outcome !== "not_imported";
  };
}

function summaryOf(counts: CountsByKind, dryRun: boolean): string {
  const lines = Object.entries(counts).map(
    ([kind, { created, existing, not_imported }]) =>
      `${countOf(created, nounOf(kind))} ${dryRun ? "to create" : "created"}, ${count(existing)} imported before, ${count(not_imported)} left out`,
  );
  return [...lines, ...(dryRun ? ["This was a dry run, and nothing was changed."] : [])].join("\n");
}

export async function importSvix(options: Options, report: Report): Promise<void> {
  const { from, key, dryRun = false } = options;
  const source = sourceAt(from);
  const url = baseOf(options.url, "--url");
  const client = connect({ url, key });
  const target = targetAt({ url, key });
  await checkAccess(source, target);

  const none = (): Counts => ({ created: 0, existing: 0, not_imported: 0 });
  const counts = { event_type: none(), application: none(), endpoint: none() };
  const track = tracker(counts, report);
  const run: Run = { source, target, client, dryRun, isLocal: isLoopback(url), track };
  note(`Reading from ${baseOf(from, "--from")}.`);
  await importEventTypes(run)
    .then(() => importApplications(run))
    .catch((error) => (dryRun ? Promise.reject(error) : offerToGoOn(error)));

  const { event_type, application, endpoint } = counts;
  report(
    { dry_run: dryRun, event_types: event_type, applications: application, endpoints: endpoint },
    summaryOf(counts, dryRun),
  );
  const missed = event_type.not_imported + application.not_imported + endpoint.not_imported;
  if (missed > 0) throw new CliError(`${countOf(missed, "item")} could not be imported.`);
}
