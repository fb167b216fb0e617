// A click on a heading sorts its table, and another reverses it. Empty cells stay last.
const collator = new Intl.Collator("en", { numeric: true });

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = heading.classList.contains("number")
      ? (a, b) => a.dataset.value - b.dataset.value
      : (a, b) => collator.compare(a.textContent, b.textContent);
    const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
    cells.sort((a, b) => !a.textContent - !b.textContent || sign * compare(a, b));
    body.append(...cells.map((cell) => cell.parentElement));
  });
}
