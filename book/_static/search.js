// Shows the hits of ranking.js in place of Sphinx's, each with the words of the book that match best.
{
  const EXCERPT = 40; // words, of which a formula is one
  const BATCH = 15;
  const FORMULA = "\ue000";
  const { search, terms, pairs, sum } = Ranking;
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const typeset = (tex) => {
    const span = element("span", { className: "math" });
    MathJax.startup.promise.then(() => {
      span.append(MathJax.tex2chtml(tex, { display: false }));
      MathJax.startup.output.styleSheet(MathJax.startup.document);
    });
    return span;
  };

  // Words, formulas and what lies between them.
  const show = (text, weights) =>
    text.split(/(\ue000[^\ue000]*\ue000|[\p{L}\d]+(?:\.\d+)*)/u).map((piece) => {
      if (piece.startsWith(FORMULA)) return typeset(piece.slice(1, -1));
      return terms(piece).some((term) => weights.has(term)) ? element("mark", { textContent: piece }) : piece;
    });

  // The run of words that starts a sentence, or else a long sentence's later part, and matches most.
  const excerpt = ({ text, named, kind }, weights) => {
    const runs = (named ? text.slice(0, 1) : text).flatMap((paragraph) => {
      const words = paragraph.match(/(?:\ue000[^\ue000]*\ue000|[^ ])+/g);
      const from = (start) => `${start ? "… " : ""}${words.slice(start, start + EXCERPT).join(" ")}${start + EXCERPT < words.length ? " …" : ""}`;
      if (named) return from(kind === "equation" ? Math.max(0, words.length - EXCERPT) : 0);
      let last = 0;
      return words.flatMap((_, i) => (i === 0 || /[.?]$/.test(words[i - 1]) || i - last >= EXCERPT - 10 ? from((last = i)) : []));
    });
    const worth = (run) => {
      const words = terms(run);
      return sum([...new Set([...words, ...pairs(words)])].map((term) => weights.get(term) ?? 0)) + Math.min(words.length, 10) / 100;
    };
    return runs.map((run) => [worth(run), run]).sort(([a], [b]) => b - a)[0]?.[1] ?? "";
  };

  const item = (hit, weights) => {
    const link = element("a", { href: `${hit.path}.html${hit.anchor && `#${hit.anchor}`}` });
    link.append(...show(hit.kind === "page" ? hit.title : `${hit.page} › ${hit.title}`, new Map()));
    const [row, context] = [element("li"), element("p", { className: "context" })];
    context.append(...show(excerpt(hit, weights), weights));
    row.append(link, context);
    return row;
  };

  Search.performSearch = (query) => {
    const { hits, weights } = search(query);
    const found = hits.length ? `Search finished: ${hits.length} found, the best first.` : "Search finished: nothing found. Try fewer or other words.";
    const list = element("ul", { className: "search" });
    const more = element("button", { className: "btn btn-sm btn-outline-primary", textContent: "Show more" });
    // The history entry keeps the list's length, so that Back returns to the hit that was chosen.
    const extend = (shown) => {
      list.append(...hits.slice(list.children.length, shown).map((hit) => item(hit, weights)));
      more.hidden = shown >= hits.length;
      history.replaceState({ shown }, "");
    };
    more.addEventListener("click", () => extend(list.children.length + BATCH));
    document.getElementById("search-results").replaceChildren(element("p", { className: "search-summary", textContent: found }), list, more);
    extend(history.state?.shown ?? BATCH);
  };
}
