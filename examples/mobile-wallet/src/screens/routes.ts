/** The screens that can lie on top of the home screen. */
export type Route =
  | { to: "receive" | "send" | "settings" | "backup" | "servers" | "rescan" | "birthday" | "erase" }
  | { to: "transaction"; id: string };

export type Go = (route: Route) => void;
