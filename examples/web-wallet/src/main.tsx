import { render } from "preact";
import { App } from "./ui/App";
import { start } from "./wallet/lifecycle";

render(<App />, document.body);
void start();
