// Saves the source that downloads.py put in the page. A plain link to a file on disk would show it as text.

document.querySelector("a.btn-download-source-button")?.addEventListener("click", (event) => {
  event.preventDefault();
  let { name, text, links } = JSON.parse(document.getElementById("download").textContent);
  // A notebook may not link to a file: address.
  for (const [target, page] of location.protocol === "file:" ? [] : Object.entries(links)) {
    text = text.replaceAll(target, () => `(<${new URL(page, location.href)}>)`);
  }
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
});
