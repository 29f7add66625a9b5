import { afterAll, beforeAll, test } from "@jest/globals";

import { cases } from "../../tests/conformance/index.mjs";
import { startConformanceServices } from "../../tests/support/services.mjs";
import { lookUpNames } from "../dist/directory.js";
import * as main from "../dist/index.js";

const sdk = { ...main, lookUpNames };

let services;
beforeAll(async () => void (services = await startConformanceServices()));
afterAll(() => services.stop());

test.each(cases)("%s", (_, run) => run({ sdk, fetch, ...services }));
