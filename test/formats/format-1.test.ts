import { test } from "vitest";
import { expectFormat1ToOpen } from "../support/format-1.js";

test("the first format opens whole, and its stored alarms finish its deliveries", () =>
  expectFormat1ToOpen());
