// Runs in the page, and leaves what it found in the title.
const overlaps = [], cut = [];
for (const figure of document.querySelectorAll("figure")) {
  const frame = figure.querySelector("svg").getBoundingClientRect();
  const texts = Array.from(figure.querySelectorAll("text"), t => [t.textContent, t.getBoundingClientRect()]);
  texts.forEach(([text, a], k) => {
    if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
      cut.push([figure.id, text]);
    for (const [other, b] of texts.slice(0, k))
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        overlaps.push([figure.id, text, other]);
  });
}
const table = document.querySelector("#algorithms table");
const heading = Array.from(table.tHead.rows[0].cells).find(cell => cell.textContent == "seconds");
const sorted = [1, 2].map(() => {
  heading.firstChild.click();
  return Array.from(table.tBodies[0].rows, row => +row.cells[heading.cellIndex].textContent);
});
document.title = JSON.stringify({overlaps, cut, sorted, scripts: document.scripts.length,
  figures: document.querySelectorAll("figure svg").length,
  loaded: performance.getEntriesByType("resource").length,
  overflow: document.documentElement.scrollWidth > innerWidth,
  datasets: Array.from(document.querySelectorAll("#datasets td:first-child"), td => td.textContent)});
