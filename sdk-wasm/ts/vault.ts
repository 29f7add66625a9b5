export * from "../../sdk-bridge/ts/vault.js";
