"use strict";
// The fields stay data, and only a batch becomes rows, so a search costs little more with 100,000 than with ten.
const batch = 200;
const byID = (id) => document.getElementById(id);
const [search, diff, count, more] = ["search", "diff", "count", "more"].map(byID);
const fields = JSON.parse(byID("fields").textContent) ?? [];
const texts = fields.map((f) => [f.path, ...f.values].join("\n").toLowerCase());
const suspects = [...diff.parentNode.tHead.rows[0].cells].slice(1).map((th) => th.classList.contains("suspect"));
let matches = [];

function addRow({ path, values }) {
  const row = diff.insertRow();
  row.insertCell().textContent = path || "(the state)";
  const trusted = values.find((value, i) => value && !suspects[i]);
  values.forEach((value, i) => {
    const cell = row.insertCell();
    cell.textContent = value || "unknown";
    cell.className = !value ? "muted" : value === trusted ? "" : "odd";
  });
}

function showMore() {
  matches.slice(diff.rows.length, diff.rows.length + batch).forEach(addRow);
  const number = (n) => n.toLocaleString("en");
  more.hidden = diff.rows.length === matches.length;
  count.textContent = fields.length === 0 ? "none is known" : `${number(matches.length)} of ${number(fields.length)}` +
    (more.hidden ? "" : `, showing ${number(diff.rows.length)}`);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  matches = fields.filter((_, i) => words.every((word) => texts[i].includes(word)));
  diff.replaceChildren();
  showMore();
}

search.addEventListener("input", filter);
more.addEventListener("click", showMore);
filter();
