// Narrows a table that is too wide for the page, and says so if it still has to be scrolled.

for (const table of document.querySelectorAll(".bd-article table:is(.dataframe, .table)")) {
  for (const heading of table.querySelectorAll("thead th")) {
    if (heading.children.length) continue;
    heading.replaceChildren(...heading.textContent.split(/(?<=_)/).flatMap((part) => [part, document.createElement("wbr")]));
  }
  const frame = Object.assign(document.createElement("div"), { className: "table-frame" });
  const hint = Object.assign(document.createElement("p"), { className: "table-hint", textContent: "Scroll for more columns →" });
  table.replaceWith(hint, frame);
  frame.append(table);
  const update = () => {
    hint.hidden = frame.scrollWidth <= frame.clientWidth + 1;
    frame.tabIndex = hint.hidden ? -1 : 0;
    frame.classList.toggle("has-more", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
  };
  update();
  frame.addEventListener("scroll", update);
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  [frame, table].forEach((box) => observer.observe(box));
}
