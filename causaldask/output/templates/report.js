"use strict";
// Without this script the page still shows everything, with all the evidence unfolded.
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(first, second, sign) {
  if (!("key" in first.dataset)) return sign * collator.compare(first.textContent, second.textContent);
  const [a, b] = [first.dataset.key, second.dataset.key];
  if (a === "" || b === "") return (a === "") - (b === ""); // blanks go last, either way
  return sign * (a - b);
}

// Each row is a tbody of its own, so that its evidence moves with it.
function makeSortable(table, rows) {
  const titles = [...table.tHead.querySelectorAll("th")];
  const cell = (row, title) => row.rows[0].cells[title.cellIndex];
  for (const title of titles) {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => {
      const sign = title.ariaSort === "ascending" ? -1 : 1;
      for (const other of titles) other.ariaSort = null;
      title.ariaSort = sign > 0 ? "ascending" : "descending";
      table.append(...rows.sort((a, b) => compare(cell(a, title), cell(b, title), sign)));
    });
  }
}

function foldEvidence(row) {
  const [button, evidence] = [row.querySelector("button"), row.rows[1]];
  button.hidden = false;
  evidence.hidden = true;
  button.addEventListener("click", () => {
    evidence.hidden = !evidence.hidden;
    button.ariaExpanded = String(!evidence.hidden);
  });
}

function offerFilter(table, rows) {
  const input = document.createElement("input");
  Object.assign(input, { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name" });
  table.parentNode.before(input);
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    for (const row of rows) {
      const names = [...row.rows[0].querySelectorAll(".name")];
      row.hidden = !names.some((name) => name.textContent.toLowerCase().includes(wanted));
    }
  });
}

const ROWS_SEEN_AT_A_GLANCE = 12;
for (const table of document.querySelectorAll("table.dataframe")) {
  const rows = [...table.tBodies];
  const folded = rows.filter((row) => row.rows.length > 1);
  makeSortable(table, rows);
  folded.forEach(foldEvidence);
  const isLong = folded.length || rows.length > ROWS_SEEN_AT_A_GLANCE;
  if (isLong && table.tHead.querySelector(".name")) offerFilter(table, rows);
}
