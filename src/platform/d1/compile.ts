import { SQL, type SQLChunk, type SQLWrapper, StringChunk } from "drizzle-orm";
import { SQLiteAsyncDialect } from "drizzle-orm/sqlite-core";

export interface Statement {
  sql: string;
  params: unknown[];
}

const dialect = new SQLiteAsyncDialect({ casing: "snake_case" });

/**
 * Turns a query into text and parameters. Drizzle's compiler tests each piece against a dozen classes by
 * name, which took 5% of a lone event's time, so it is given only the pieces that need it.
 */
export function compile(query: SQLWrapper): Statement {
  const statement: Statement = { sql: "", params: [] };
  const append = (chunk: SQLChunk): void => {
    if (chunk instanceof StringChunk) statement.sql += chunk.value.join("");
    else if (chunk instanceof SQL) chunk.queryChunks.forEach(append);
    else if (chunk === null || typeof chunk === "string" || typeof chunk === "number") {
      statement.sql += "?";
      statement.params.push(chunk);
    } else {
      const compiled = dialect.sqlToQuery(new SQL([chunk]));
      statement.sql += compiled.sql;
      statement.params.push(...compiled.params);
    }
  };
  append(query.getSQL());
  return statement;
}
