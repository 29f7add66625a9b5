/** A phone runs one copy of the app. */
export async function waitForOtherTabs(): Promise<void> {}
