import { afterAll, beforeAll, test } from "@jest/globals";

import { cases } from "../../tests/conformance/index.mjs";
import { startServices } from "../../tests/support/services.mjs";
import * as sdk from "../dist/index.js";

let services;
beforeAll(async () => void (services = await startServices()));
afterAll(() => services.stop());

test.each(cases)("%s", (_, run) => run({ sdk, fetch, ...services }));
