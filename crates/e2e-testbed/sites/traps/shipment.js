import { post } from "./dom.js";

// Nobody catches a failure here, as on many real pages: blocking the request raises an error.
await post(`/api${location.pathname}/update-last-viewed`);
