// After Back, a page is either loaded afresh or shown as it was left. Either way it must agree with itself.
{
  const folds = [...document.querySelectorAll(".bd-article details")];
  const key = `folds ${location.pathname}`;
  addEventListener("pagehide", () => sessionStorage.setItem(key, folds.map((fold) => Number(fold.open)).join("")));
  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
    folds.forEach((fold, i) => (fold.open = sessionStorage.getItem(key)?.[i] === "1"));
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
