import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "sqlite",
  schema: "src/platform/tables/index.ts",
  out: "migrations",
  casing: "snake_case",
});
