// Mends two faults of the theme.

// A drawer stays open over the section that was chosen in it.
for (const drawer of document.querySelectorAll("dialog[id$='sidebar-modal']")) {
  drawer.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    // Closing gives the focus back to the drawer's button, which can scroll the page.
    drawer.addEventListener("close", () => document.getElementById(link.hash.slice(1))?.scrollIntoView(), { once: true });
    drawer.close();
  });
}

// The dark theme's pale text is printed on white paper.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const { theme } = dataset;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
});
