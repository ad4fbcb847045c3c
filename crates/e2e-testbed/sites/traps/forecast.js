import { fetchList, fillTable, instantiate, one } from "./dom.js";

// Until this fires there is no spinner and no request: nothing says that more is coming.
setTimeout(async () => {
  const view = instantiate(one("main template"));
  fillTable((await fetchList("parts")).slice(0, 5), undefined, view);
  one("main").append(view);
}, 600);
