import { element, fillTable, post } from "./dom.js";

const PROJECTS = "query Projects { projects { id name region amount } }";
const PIN = `# The query for the preview button
mutation Preview($id: ID!) { pinProject(id: $id) }`;

const { data } = await (await post("/graphql", { operationName: "Projects", query: PROJECTS })).json();
fillTable(data.projects, ({ id, name, region, amount }) => {
  const onclick = () => post("/graphql", { operationName: "Preview", query: PIN, variables: { id } });
  return [name, region, `$${amount}`, element("button", { onclick }, "Preview")];
});
