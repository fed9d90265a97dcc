const type = document.getElementById("type");
const kind = document.getElementById("kind");
const rows = [...document.querySelectorAll("#errors tbody tr")];

function filter() {
  for (const row of rows) {
    const hasType = !type.value || [row.dataset.gold, row.dataset.predicted].includes(type.value);
    row.hidden = !hasType || (kind.value !== "" && row.className !== kind.value);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").value = `${shown} of ${rows.length} errors`;
}

type.addEventListener("change", filter);
kind.addEventListener("change", filter);
for (const button of document.querySelectorAll("td button")) {
  button.addEventListener("click", () => {
    type.value = button.value;
    kind.value = button.dataset.kind ?? "";
    filter();
    document.getElementById("errors-heading").scrollIntoView();
  });
}
filter();
