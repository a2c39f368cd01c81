// Fits each formula to the page. MathJax 3 breaks no lines, so one that is too wide is set again in
// pieces that the browser can wrap, and is made smaller only if one piece is still too wide.
{
  const SMALLEST = 0.65; // below this a formula scrolls instead
  const TOKEN = /\\(?:begin|end)\{\w+\}|\\(?:left|right|[bB]igg?[lr]?)\b\s*(?:\\[a-zA-Z]+|\\.|.)|\\[a-zA-Z]+|\\.|[^]/g;
  const OPENS = /^(\\begin|\\left\b|\{$)|[([]$|\\\{$|\\langle$/;
  const CLOSES = /^(\\end|\\right\b|\}$)|[)\]]$|\\\}$|\\rangle$/;
  // Where to break, the best places first: between statements, before a relation, before a term, before a fraction.
  const BREAKS = [/^\\(\\|q?quad)$/, /^([=<>]|\\(simeq|approx|sim|propto|leq?|geq?|to|iff|implies))$/, /^[+-]$/, /^\\frac$/];

  // Splits before each token that matches and is in no group or bracket.
  const split = (tex, pattern) => {
    const pieces = [""];
    let depth = 0;
    for (const token of tex.match(TOKEN)) {
      if (depth === 0 && pattern.test(token) && !/(^|[\^_])\s*$/.test(pieces.at(-1))) pieces.push("");
      depth += CLOSES.test(token) ? -1 : OPENS.test(token) ? 1 : 0;
      pieces[pieces.length - 1] += token;
    }
    return depth === 0 ? pieces : [tex];
  };

  const statements = (tex) => {
    const rows = tex.match(/^\s*(?:\\begin\{split\})?\s*\\begin\{(aligned|gathered)\}([^]*)\\end\{\1\}\s*(?:\\end\{split\})?\s*$/);
    const flat = rows
      ? split(rows[2].replaceAll(/,\s*&/g, ",\\quad"), /^&$/).map((cell) => cell.replace(/^\s*&/, "")).join(" ")
      : tex.replaceAll(/\\(begin|end)\{split\}/g, "");
    return split(flat, BREAKS[0]).map((part) => part.replace(/^\s*\\(\\(\[\w+\])?|q?quad)/, "").trim()).filter(Boolean);
  };

  const group = (children) => {
    const span = Object.assign(document.createElement("span"), { className: "formula-group" });
    span.append(...children);
    return span;
  };

  const typeset = (tex, level, levels, metrics) => {
    if (level === levels) return MathJax.tex2chtml(`\\displaystyle ${tex}`, { ...metrics, display: false });
    const pieces = split(tex, BREAKS[level]);
    // A short left side stays with the first term of a sum, not on a line of its own.
    const short = level === 1 && pieces.length > 1 && pieces[0].length < 12;
    if (short && split(pieces[1], BREAKS[2]).length > 1) pieces.unshift(pieces.shift() + pieces.shift());
    // An empty group before an operator keeps the space on its left.
    return group(pieces.map((piece, i) => typeset(i ? `{}${piece}` : piece, level + 1, levels, metrics)));
  };

  const watch = ({ math: tex, typesetRoot: whole }) => {
    const box = Object.assign(document.createElement("div"), { className: "formula" });
    whole.replaceWith(box);
    box.append(whole);
    const broken = {};
    let fitted;
    const room = () => box.clientWidth / box.scrollWidth;
    const breakUp = (levels) => {
      box.style.fontSize = "";
      if (!broken[levels]) {
        const metrics = MathJax.getMetricsFor(box, false);
        broken[levels] = group(statements(tex).map((statement) => typeset(statement, 1, levels, metrics)));
        MathJax.startup.output.styleSheet(MathJax.startup.document); // the rules for any new characters
      }
      box.replaceChildren(broken[levels]);
    };
    const shrink = () => {
      for (let size = 0.97; room() < 1 && size >= SMALLEST; size -= 0.04) box.style.fontSize = `${size}em`;
    };
    const fit = () => {
      if (box.clientWidth === 0 || fitted === box.clientWidth) return;
      box.style.fontSize = "";
      box.replaceChildren(whole);
      if (room() < 0.92) breakUp(BREAKS.length - 1);
      shrink();
      // A product is broken only as a last resort.
      if (room() < 1) {
        breakUp(BREAKS.length);
        shrink();
      }
      fitted = box.clientWidth;
    };
    fit();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(box);
  };

  // A formula within a sentence that is wider than its line is set again in pieces, between which the line can break.
  const watchInline = ({ math: tex, typesetRoot: whole }) => {
    const block = whole.closest("p, li, dd");
    if (!block || block.closest("table")) return; // a table scrolls
    const isWide = (part) => block.clientWidth && part.querySelector("mjx-math").getBoundingClientRect().width > block.clientWidth;
    const pieces = (tex, level, metrics) => {
      const part = MathJax.tex2chtml(tex, { ...metrics, display: false });
      whole.before(part, document.createElement("wbr"));
      MathJax.startup.output.styleSheet(MathJax.startup.document);
      if (!isWide(part)) return;
      if (level === BREAKS.length) return (part.style.fontSize = `${(0.98 * parseFloat(getComputedStyle(part).fontSize) * block.clientWidth) / part.scrollWidth}px`);
      part.remove();
      split(tex, BREAKS[level]).forEach((piece, i) => pieces(i ? `{}${piece}` : piece, level + 1, metrics));
    };
    const fit = () => {
      if (!whole.isConnected || !isWide(whole)) return;
      whole.parentElement.style.display = "inline"; // the theme's flexible box would keep them on one line
      pieces(tex, 0, MathJax.getMetricsFor(whole.parentElement, false));
      whole.remove();
    };
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(block);
  };

  addEventListener("load", async () => {
    if (!window.MathJax?.startup) return;
    await MathJax.startup.promise;
    for (const item of MathJax.startup.document.math) {
      if (item.display) watch(item);
      else if (item.math.length > 15) watchInline(item);
    }
  });
}
