// Opens a figure at full size when it is chosen, since one of many panels is too small to read on a phone.

for (const image of document.querySelectorAll(".cell_output img")) {
  if (image.closest(".explorer")) continue;
  const button = Object.assign(document.createElement("button"), { className: "enlarge", title: "Enlarge the figure" });
  image.replaceWith(button);
  button.append(image);
  button.addEventListener("click", () => {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged", ariaLabel: image.alt });
    // The figure scrolls in a frame of its own, so that it and the button never cover each other.
    const frame = Object.assign(document.createElement("div"), { tabIndex: 0 });
    frame.append(Object.assign(image.cloneNode(), { className: "dark-light" })); // which the dark theme does not dim
    dialog.append(Object.assign(document.createElement("button"), { textContent: "Close" }), frame);
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.appendChild(dialog).showModal();
  });
}
