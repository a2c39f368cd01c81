// After Back, a page is either loaded afresh or shown as it was left. Either way it must agree with itself.
{
  const folds = [...document.querySelectorAll(".bd-article details")];
  const sliders = [...document.querySelectorAll(".explorer input")];
  const blocks = [...document.querySelectorAll(".bd-article section > :not(section)")];
  const key = `left ${location.pathname}`;
  addEventListener("pagehide", () => {
    // The place is kept as a block, since the page's height changes while its formulas are typeset and fitted.
    const block = blocks.findIndex((each) => each.getBoundingClientRect().bottom > innerHeight / 3);
    const place = { block, top: blocks[block]?.getBoundingClientRect().top, isTop: scrollY === 0 };
    sessionStorage.setItem(key, JSON.stringify({ ...place, open: folds.map((fold) => fold.open), values: sliders.map((slider) => slider.value) }));
  });
  const left = JSON.parse(sessionStorage.getItem(key));
  if (left && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
    folds.forEach((fold, i) => (fold.open = left.open[i]));
    sliders.forEach((slider, i) => Object.assign(slider, { value: left.values[i] }).dispatchEvent(new Event("input", { bubbles: true })));
    if (blocks[left.block] && !left.isTop) {
      const hold = () => scrollBy({ top: blocks[left.block].getBoundingClientRect().top - left.top, behavior: "instant" });
      const growth = new ResizeObserver(hold), reader = new AbortController();
      growth.observe(document.querySelector(".bd-article"));
      addEventListener("load", () => requestAnimationFrame(hold), { signal: reader.signal });
      const letGo = () => (growth.disconnect(), reader.abort());
      for (const move of ["wheel", "touchstart", "pointerdown", "keydown", "hashchange"]) addEventListener(move, letGo, { passive: true, signal: reader.signal });
      setTimeout(letGo, 10_000); // a scroll bar sends none of those events
    }
  }

  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    // The search box holds the later query, above this one's hits.
    for (const box of document.querySelectorAll("input[name=q]")) box.value = new URLSearchParams(location.search).get("q");
    // A drawer or the search dialog through which the reader left is still open.
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    // The theme may have been changed since.
    const { dataset } = document.documentElement;
    for (const name of ["mode", "theme"]) dataset[name] = localStorage.getItem(name) ?? dataset[name];
  });
}
