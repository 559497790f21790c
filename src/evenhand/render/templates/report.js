for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map((row) => {
      const cell = row.cells[heading.cellIndex];
      const shown = cell.textContent.replace("−", "-").replaceAll(",", "");
      return { row, text: cell.textContent, value: parseFloat(cell.dataset.value ?? shown) };
    });
    keyed.sort((a, b) => isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value || a.text.localeCompare(b.text)));
    body.append(...keyed.map(({ row }) => row));
  });
}

for (const slider of document.querySelectorAll(".slider input")) {
  const section = slider.closest("section");
  const { thresholds, curves } = JSON.parse(slider.dataset.view);
  const show = () => {
    const at = slider.valueAsNumber;
    const rates = curves.map((curve) => curve.passing[at] / curve.total);
    const highest = Math.max(...rates.filter(Number.isFinite));
    section.querySelector("output").textContent = thresholds[at].toLocaleString("en", { maximumSignificantDigits: 8 });
    section.querySelector(".cut").setAttribute("d", `M${(100 * at) / Math.max(1, thresholds.length - 1)} 0V100`);
    [...section.querySelector("tbody").rows].forEach((row, index) => {
      const known = Number.isFinite(rates[index]);
      row.cells[2].textContent = curves[index].passing[at].toLocaleString("en");
      row.cells[3].textContent = known ? `${(100 * rates[index]).toFixed(1)}%` : "–";
      row.cells[4].textContent = known && highest > 0 ? (rates[index] / highest).toFixed(2) : "–";
    });
  };
  slider.addEventListener("input", show);
  show();
}

for (const link of document.querySelectorAll(".dots a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const texts = document.getElementById(link.getAttribute("href").slice(1));
    texts.open = true;
    texts.scrollIntoView();
  });
}
