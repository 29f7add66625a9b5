export * from "zcash-omr/directory";
