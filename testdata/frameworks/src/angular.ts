import { bootstrapApplication } from "@angular/platform-browser";
import { Root } from "./shelf";

document.body.append(document.createElement("app-root"));
void bootstrapApplication(Root);
