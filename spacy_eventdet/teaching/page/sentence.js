// The sentence being labelled: its words, the triggers on them, and the selection.
// Offsets count code points, as Python does. Text only ever enters the page as text nodes.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export class SentenceEditor {
  // `types` gives `active()`, the type of a new trigger, and `hue(label)`.
  constructor(root, types, onChange) {
    Object.assign(this, { root, types, onChange });
    this.show(null);
    root.addEventListener("pointerdown", (event) => this.#press(event));
    root.addEventListener("pointermove", (event) => this.#drag(event));
    root.addEventListener("pointerup", () => this.#release());
    root.addEventListener("pointercancel", () => (this.isDragging = false));
  }

  show(card) {
    this.letters = Array.from(card?.text ?? "");
    this.words = card?.words ?? [];
    this.spans = card?.spans ?? [];
    this.history = [];
    this.isDragging = false;
    this.anchor = this.cursor = null;
  }

  get selectedText() {
    return this.cursor === null ? "" : this.#slice(...this.#selection());
  }

  // The triggers that the selection touches.
  get selectedSpans() {
    if (this.cursor === null) return [];
    const [start, end] = this.#selection();
    return this.spans.filter((span) => span.start < end && start < span.end);
  }

  // A step onto a trigger selects all of it.
  move(step, extend) {
    if (!this.words.length) return;
    const edge = step > 0 ? Math.max(this.anchor, this.cursor) : Math.min(this.anchor, this.cursor);
    const outside = step > 0 ? -1 : this.words.length;
    const from = this.cursor === null ? outside : extend ? this.cursor : edge;
    this.cursor = Math.min(Math.max(from + step, 0), this.words.length - 1);
    if (!extend || this.anchor === null) {
      this.anchor = this.cursor;
      if (this.selectedSpans.length) this.#selectSpan(this.selectedSpans[0]);
    }
    this.onChange();
  }

  // To the next trigger or the one before, round and round.
  jump(step) {
    if (!this.spans.length) return;
    const spans = [...this.spans].sort((a, b) => step * (a.start - b.start));
    const from = this.cursor === null ? -step * Infinity : this.#selection()[0];
    this.#selectSpan(spans.find((span) => step * span.start > step * from) ?? spans[0]);
    this.onChange();
  }

  deselect() {
    this.anchor = this.cursor = null;
    this.onChange();
  }

  mark(label) {
    if (this.cursor === null) return this.onChange();
    const [start, end] = this.#selection();
    this.#replace(this.selectedSpans, [{ start, end, label }]);
  }

  unmark() {
    if (this.selectedSpans.length) this.#replace(this.selectedSpans, []);
  }

  addWhereFree(spans) {
    const isFree = (span) => this.spans.every((own) => own.end <= span.start || span.end <= own.start);
    if (spans.some(isFree)) this.#replace([], spans.filter(isFree));
  }

  undo() {
    this.spans = this.history.pop();
    this.onChange();
  }

  render() {
    const [first, last] = [this.anchor, this.cursor].sort((a, b) => a - b);
    const marks = new Map();
    const parts = [];
    let done = 0;
    this.words.forEach(([start, end], index) => {
      const word = element("span", { className: "word" }, this.#slice(start, end));
      word.dataset.index = index;
      word.classList.toggle("selected", first !== null && first <= index && index <= last);
      const gap = this.#slice(done, start);
      const span = this.spans.find((own) => own.start < end && start < own.end);
      if (marks.has(span)) marks.get(span).lastChild.before(gap, word);
      else parts.push(gap, span ? marks.set(span, this.#makeMark(span, word)).get(span) : word);
      done = end;
    });
    this.root.replaceChildren(...parts);
  }

  #makeMark(span, word) {
    const tag = element("span", { className: "tag", title: "Unmark" }, span.label);
    tag.dataset.span = this.spans.indexOf(span);
    const mark = element("mark", {}, word, tag);
    mark.style.setProperty("--hue", this.types.hue(span.label));
    return mark;
  }

  #press(event) {
    const { index, span } = event.target.dataset;
    if (event.button !== 0) return;
    if (span !== undefined) this.#replace([this.spans[span]], []);
    if (index === undefined) return;
    this.anchor = this.cursor = Number(index);
    this.isDragging = true;
    this.root.setPointerCapture(event.pointerId);
    this.onChange();
  }

  #drag(event) {
    if (!this.isDragging) return;
    const index = document.elementFromPoint(event.clientX, event.clientY)?.dataset.index;
    if (index === undefined || Number(index) === this.cursor) return;
    this.cursor = Number(index);
    this.onChange();
  }

  // A click on a trigger selects it. A drag over one moves its edges, and keeps its type.
  #release() {
    if (!this.isDragging) return;
    this.isDragging = false;
    const [touched] = this.selectedSpans;
    if (!touched || this.anchor !== this.cursor) return this.mark(touched?.label ?? this.types.active());
    this.#selectSpan(touched);
    this.onChange();
  }

  #replace(old, added) {
    this.history.push(this.spans);
    this.spans = [...this.spans.filter((span) => !old.includes(span)), ...added];
    this.onChange();
  }

  #selectSpan(span) {
    this.anchor = this.words.findIndex(([, end]) => end > span.start);
    this.cursor = this.words.findLastIndex(([start]) => start < span.end);
  }

  #selection() {
    const ends = [...this.words[this.anchor], ...this.words[this.cursor]];
    return [Math.min(...ends), Math.max(...ends)];
  }

  #slice(start, end) {
    return this.letters.slice(start, end).join("");
  }
}
