import { instantiate, one } from "./dom.js";

for (const name of ["plan-offer", "quota-panel"]) {
  customElements.define(
    name,
    class extends HTMLElement {
      constructor() {
        super();
        this.attachShadow({ mode: "open" }).append(instantiate(one(`#${name}`)));
      }
    },
  );
}
