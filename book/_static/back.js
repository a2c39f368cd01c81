// After Back, a page is either loaded afresh or shown as it was left. Either way it must agree with itself.
{
  const folds = [...document.querySelectorAll(".bd-article details")];
  const sliders = [...document.querySelectorAll(".explorer input")];
  const key = `left ${location.pathname}`;
  addEventListener("pagehide", () => {
    sessionStorage.setItem(key, JSON.stringify({ open: folds.map((fold) => fold.open), values: sliders.map((slider) => slider.value) }));
  });
  const left = JSON.parse(sessionStorage.getItem(key));
  if (left && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
    folds.forEach((fold, i) => (fold.open = left.open[i]));
    sliders.forEach((slider, i) => Object.assign(slider, { value: left.values[i] }).dispatchEvent(new Event("input", { bubbles: true })));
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
