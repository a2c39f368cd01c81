// Ranks the entries that search_index.py wrote. What a query names comes first, and the rest follow by BM25F.

const Ranking = (() => {
  // How much a word counts in each part of an entry, and how far that part's length dilutes it.
  const FIELDS = { title: [6, 0.6], page: [1.5, 0], file: [1.5, 0], bold: [2, 0.3], text: [1, 0.6], code: [0.3, 0.3] };
  const SATURATION = 2;
  // A chapter's opening stands for the chapter. Numbered things repeat their section's words.
  const PRIORS = { page: 1.25, section: 1, api: 0.85, figure: 0.7, equation: 0.6 };
  const IDLE = new Set([...stopwords, ..."an about can do does from how i me my what when where which who why should you".split(" ")]);
  IDLE.delete("no");
  const SHORT = new Map(Object.entries({ eq: "equation", eqs: "equation", eqn: "equation", fig: "figure", thm: "theorem", prop: "proposition", cor: "corollary", ch: "chapter", chap: "chapter" }));
  const GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau upsilon phi chi psi omega".split(" ");
  // Applied to the book and the query alike, so a rule that makes a non-word, such as "noize", does no harm.
  const AMERICAN = [
    [/(?<=\w{2}[iy])s(?=e[drs]?s?$|ing$|ations?$|able$)/, "z"], [/(?<=\w{3})our/, "or"], [/(?<=\w{2}[tb])re(?=s?$)/, "er"],
    [/(?<=\w{2}[tb])r(?=ed$|ing$)/, "er"], [/^grey/, "gray"], [/^licence/, "license"], [/^maths$/, "math"], [/^artefact/, "artifact"],
  ];
  const WORD = /\d+(?:\.\d+)+|\d+[a-z]?(?![a-z])|[α-ω]|[a-zà-ÿ]+/gi;

  const stemmer = new Stemmer(), stems = new Map();
  const stem = (word) => {
    if (!stems.has(word)) {
      const lower = word.toLowerCase(), whole = SHORT.get(lower) ?? GREEK[lower.charCodeAt(0) - 945] ?? lower;
      stems.set(word, IDLE.has(lower) ? "" : stemmer.stemWord(AMERICAN.reduce((word, rule) => word.replace(...rule), whole)));
    }
    return stems.get(word);
  };
  const withoutTex = (text) => text.replace(/\\([a-zA-Z]+)/g, (_, name) => (GREEK.includes(name.toLowerCase()) ? ` ${name} ` : " "));
  const terms = (text) => (withoutTex(text).match(WORD) ?? []).map(stem).filter(Boolean);
  // A pair of neighbours counts as a word of its own, so that a phrase beats its scattered words.
  const pairs = (words) => words.slice(1).map((word, i) => `${words[i]} ${word}`);
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

  const entries = Object.entries(BOOK_TEXT).flatMap(([path, parts]) => parts.map((part) => ({ ...part, path, page: parts[0].title, file: path.replace(/.*\/(\d\w?\w?_)?/, "") })));
  const counts = new Map(); // term → entry → weighted count
  for (const [field, [weight, dilution]] of Object.entries(FIELDS)) {
    const lists = entries.map((entry) => [entry[field] ?? []].flat().map(terms));
    const lengths = lists.map((list) => list.flat().length), usual = sum(lengths) / lengths.filter(Boolean).length;
    entries.forEach((entry, i) => {
      const share = weight / (1 - dilution + (dilution * lengths[i]) / usual);
      for (const term of lists[i].flatMap((words) => (field === "code" ? words : [...words, ...pairs(words)]))) {
        const found = counts.get(term) ?? counts.set(term, new Map()).get(term);
        found.set(entry, (found.get(entry) ?? 0) + share);
      }
    });
  }
  const rarity = (term) => Math.log(1 + entries.length / (counts.get(term)?.size ?? entries.length));

  // A word that the book lacks may be unfinished or misspelt.
  const nearest = (term) => {
    if (counts.has(term) || !/^[a-z]{4,}$/.test(term)) return term;
    const slips = [...term].flatMap((letter, i) => {
      const [before, after] = [term.slice(0, i), term.slice(i + 1)];
      return [`${before}.?${after}`, `${before}.${letter}${after}`, `${before}${after.slice(0, 1)}${letter}${after.slice(1)}`];
    });
    const like = new RegExp(`^(${[`${term}[a-z]+`, ...(term.length > 4 ? slips : [])].join("|")})$`);
    return [...counts.keys()].filter((word) => like.test(word)).sort((a, b) => rarity(a) - rarity(b))[0] ?? term;
  };

  // Above zero if the query names the entry, and the higher the more exactly.
  const named = (entry, query, words) => {
    if (entry.kind !== "api") {
      const typed = ` ${words.join(" ")} `.replace(/(?<!figur|theorem|corollari|equat) (?=\d+\.\d)/g, " equat ");
      const within = (name) => (/\d/.test(name) ? typed.includes(` ${terms(name).join(" ")} `) : name === query.trim().toLowerCase());
      return entry.names?.some(within) ? (entry.kind === "equation" && !words.includes("equat") ? 1 : 2) : 0;
    }
    // Within a sentence, a plain word such as "risk" is not taken for the function.
    const typed = query.replaceAll("rfe_utils.", "rfe.").match(/\w+(?:\.\w+)*\(?/g) ?? [];
    const fits = typed.filter((word) => typed.length === 1 || /[_.(]|[a-z][A-Z][a-z]/.test(word)).map((word) => {
      const name = word.replace("(", ""), plainMember = entry.title.split(".").length > 2 && /^[a-z]+$/i.test(word);
      if (plainMember || !`.${entry.title.toLowerCase()}`.endsWith(`.${name.toLowerCase()}`)) return 0;
      return (entry.title.endsWith(name) ? 3 : 1) + 1 / entry.title.split(".").length;
    });
    return Math.max(0, ...fits);
  };

  // The entries that answer a query, the best first, and the weight of each term that was looked for.
  const search = (query) => {
    const words = terms(query).map(nearest), distinct = [...new Set(words)];
    const weights = new Map([...words.map((word) => [word, rarity(word)]), ...pairs(words).map((pair) => [pair, rarity(pair) / 2])]);
    const names = new Map(entries.map((entry) => [entry, named(entry, query, words)]));
    // The proof of a theorem, or the discussion of a figure, is likely to be on its page.
    const homes = new Set(entries.filter((entry) => names.get(entry) && entry.kind !== "api").map(({ path }) => path));
    const scored = entries.map((entry) => {
      const count = (term) => counts.get(term)?.get(entry) ?? 0;
      const covered = distinct.filter(count).length / distinct.length;
      const fit = sum([...weights].map(([term, weight]) => (weight * count(term)) / (count(term) + SATURATION)));
      const score = fit * covered * (PRIORS[entry.kind] ?? 1) * (homes.has(entry.path) ? 1.5 : 1);
      return { ...entry, named: names.get(entry), covered, score };
    });
    // A hit has most of the words, unless none has.
    const least = scored.some(({ covered }) => covered > 0.5) ? 0.5 : 0;
    const hits = scored.filter(({ named, covered }) => named || covered > least).sort((a, b) => b.named - a.named || b.score - a.score);
    return { hits, weights };
  };

  return { search, terms, pairs, sum };
})();
