"use strict";
// Without this script the page still shows everything, with all the evidence unfolded.
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(first, second, sign) {
  if (!("key" in first.dataset)) return sign * collator.compare(first.textContent, second.textContent);
  const [a, b] = [first.dataset.key, second.dataset.key];
  if (a === "" || b === "") return (a === "") - (b === ""); // blanks go last, either way
  return sign * (a - b);
}

// `items` are the rows, or the groups of rows, that move.
function makeSortable(table, items) {
  const titles = [...table.tHead.querySelectorAll("th")];
  const cell = (item, title) => (item.rows?.[0] ?? item).cells[title.cellIndex];
  for (const title of titles) {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    if (button.textContent === "strength") title.ariaSort = "descending";
    title.addEventListener("click", () => {
      const sign = title.ariaSort === "ascending" ? -1 : 1;
      for (const other of titles) other.ariaSort = null;
      title.ariaSort = sign > 0 ? "ascending" : "descending";
      items.sort((a, b) => compare(cell(a, title), cell(b, title), sign));
      items[0].parentNode.append(...items);
    });
  }
}

function foldEvidence(edge) {
  const [button, evidence] = [edge.querySelector("button"), edge.rows[1]];
  button.hidden = false;
  evidence.hidden = true;
  button.addEventListener("click", () => {
    evidence.hidden = !evidence.hidden;
    button.ariaExpanded = String(!evidence.hidden);
  });
}

function offerFilter(input, edges) {
  input.hidden = false;
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    for (const edge of edges) {
      const names = [...edge.rows[0].cells].slice(0, 2);
      edge.hidden = !names.some((name) => name.textContent.toLowerCase().includes(wanted));
    }
  });
}

const [edgeTable, undirectedTable] = ["edges", "undirected"].map((id) => document.getElementById(id));
if (edgeTable) {
  const edges = [...edgeTable.tBodies];
  makeSortable(edgeTable, edges);
  edges.forEach(foldEvidence);
  offerFilter(document.getElementById("filter"), edges);
}
if (undirectedTable) makeSortable(undirectedTable, [...undirectedTable.tBodies[0].rows]);
