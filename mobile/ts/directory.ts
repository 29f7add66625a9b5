export * from "../../sdk-bridge/ts/directory.js";
