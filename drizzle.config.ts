import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "sqlite",
  schema: ["src/platform/tables/index.ts", "src/features/*/*.table.ts"],
  out: "migrations",
  casing: "snake_case",
});
