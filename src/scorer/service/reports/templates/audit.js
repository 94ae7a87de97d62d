// The audit is whole without this script, which only filters and sorts its leaderboard.
"use strict";

const board = document.getElementById("leaderboard");

function filter(wanted) {
  const rows = [...board.querySelectorAll("[data-sortable] tbody tr")];
  const column = (row) => row.closest("table").querySelector("[data-key=model]").cellIndex;
  for (const row of rows) row.hidden = !row.cells[column(row)].textContent.toLowerCase().includes(wanted);
  for (const table of board.querySelectorAll("[data-sortable]")) {
    table.closest(".panel").hidden = !table.querySelector("tbody tr:not([hidden])");
  }
  document.getElementById("no-match").hidden = rows.some((row) => !row.hidden);
}

// Each cell holds its place in its column's order. Those with none come last, in either direction.
function sort(header) {
  const turned = { ascending: "descending", descending: "ascending" };
  const order = turned[header.ariaSort] ?? header.dataset.first;
  const sign = order === "ascending" ? 1 : -1;
  const place = (row) => sign * row.cells[header.cellIndex].dataset.place || Number.MAX_SAFE_INTEGER;
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].sort((a, b) => place(a) - place(b));
  body.replaceChildren();
  for (const row of rows) body.append(row);
  for (const other of header.parentElement.cells) other.ariaSort = other === header ? order : null;
}

document.addEventListener("input", (event) => filter(event.target.value.trim().toLowerCase()));
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  const header = event.target.closest("th[data-key]");
  if (header) sort(header);
  // In a notebook's frame, a link to a part of this page would load the notebook.
  const link = event.target.closest("a[href^='#']");
  if (link && location.protocol === "about:") {
    event.preventDefault();
    location.hash = link.getAttribute("href");
  }
});
