import { afterAll, beforeAll, test } from "@jest/globals";

import { cases, LISTED } from "../../tests/conformance/index.mjs";
import { startServices } from "../../tests/support/services.mjs";
import { lookUpNames } from "../dist/directory.js";
import * as main from "../dist/index.js";

const sdk = { ...main, lookUpNames };

let services;
beforeAll(async () => void (services = await startServices({ directory: LISTED })));
afterAll(() => services.stop());

test.each(cases)("%s", (_, run) => run({ sdk, fetch, ...services }));
