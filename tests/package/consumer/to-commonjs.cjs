// A Jest transform from ESM to CommonJS.

const { ModuleKind, ScriptTarget, transpile } = require("typescript");

exports.process = (source) => ({
  code: transpile(source, { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 }),
});
