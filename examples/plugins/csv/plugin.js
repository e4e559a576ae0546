// Each export is a tool of plugin.json. It gets its arguments, already checked against the schema, and the host.

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_DISTINCT = 1000;

/** For comparing: case does not count, nor how an accent is encoded. */
const fold = (text) => text.toLowerCase().normalize();

/** Yields the rows of RFC 4180 text one by one, so that a large table never lies in memory as cells. */
function* rowsOf(text, delimiter, firstLine) {
  let line = firstLine;
  for (let at = 0; at < text.length; line++) {
    const row = { line, cells: [] };
    let end = text.indexOf("\n", at);
    const plain = text.slice(at, end);
    if (!plain.includes('"')) {
      row.cells = plain.split(delimiter);
      at = end + 1;
    }
    while (at <= end) {
      if (text[at] === '"') {
        let close = text.indexOf('"', at + 1);
        while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
        if (close < 0 || ![delimiter, "\n"].includes(text[close + 1]))
          throw new Error(`Line ${line}: a quoted cell does not end properly. A quote inside one is written twice.`);
        const cell = text.slice(at + 1, close).replaceAll('""', '"');
        row.cells.push(cell);
        line += cell.split("\n").length - 1;
        if (close > end) end = text.indexOf("\n", close);
        at = close + 2;
      } else {
        const [cell] = text.slice(at, end).split(delimiter, 1);
        row.cells.push(cell);
        at += cell.length + 1;
      }
    }
    if (row.cells.some((cell) => cell.trim())) yield row;
  }
}

/** Gives a cell's number, or undefined. "1.234" is a thousand in much of the world, where semicolons part the cells. */
function numberReader(decimal, delimiter) {
  const plain = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const grouped = decimal === "," ? /^[+-]?\d{1,3}([.\s]\d{3})+(,\d*)?$/ : /^[+-]?\d{1,3}([,\s]\d{3})+(\.\d*)?$/;
  return (cell) => {
    let text = cell;
    if (decimal && grouped.test(text)) text = text.replace(decimal === "," ? /[.\s]/g : /[,\s]/g, "");
    if (decimal === "," && text.includes(".")) return undefined;
    if (!decimal && delimiter === ";" && /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) return undefined;
    if (decimal ? decimal === "," : delimiter === ";") text = text.replace(",", ".");
    return plain.test(text) ? Number(text) : undefined;
  };
}

function tableOf({ path, delimiter: given, decimal, skip_lines: skip = 0 }, host) {
  let text = `${host.readFile(path).replace(/\r\n?/g, "\n")}\n`;
  for (let left = skip; left > 0 && text; left--) text = text.slice(text.indexOf("\n") + 1);
  const head = (/^.*\S.*/m.exec(text)?.[0] ?? "").replace(/"[^"]*"/g, "");
  const delimiter = given ?? DELIMITERS.reduce((a, b) => (head.split(b).length > head.split(a).length ? b : a));
  const all = rowsOf(text, delimiter, skip + 1);
  const header = all.next().value;
  if (!header) throw new Error(`${path} is empty.`);
  const columns = header.cells.map((cell, index) => cell.trim() || `column_${index + 1}`);
  const folded = columns.map(fold);
  const toNumber = numberReader(decimal, delimiter);

  function* rows() {
    for (const { line, cells } of all) {
      if (cells.length > columns.length && cells.slice(columns.length).some((cell) => cell.trim()))
        throw new Error(
          `Line ${line} has ${cells.length} cells, but the header on line ${header.line} has ${columns.length}. If a title stands above the header, set skip_lines.`,
        );
      yield { line, cells: columns.map((_, index) => cells[index]?.trim() ?? "") };
    }
  }

  function indexOf(name) {
    const index = folded.indexOf(fold(name));
    if (index < 0) throw new Error(`There is no column "${name}". The columns are: ${columns.join(", ")}.`);
    if (index !== folded.lastIndexOf(fold(name))) throw new Error(`More than one column is called "${name}".`);
    return index;
  }

  /** Passing over a cell that is not a number would give a wrong total that looks right. */
  function numberAt({ line, cells }, index) {
    const number = toNumber(cells[index]);
    if (number !== undefined) return number;
    throw new Error(
      `Line ${line}: "${cells[index]}" in ${columns[index]} is not clearly a number. Set decimal to the file's decimal mark, or leave such rows out with where.`,
    );
  }

  return { columns, rows: rows(), toNumber, indexOf, numberAt };
}

class Tally {
  count = 0;
  sum = 0;
  min = Number.POSITIVE_INFINITY;
  max = Number.NEGATIVE_INFINITY;
  #lost = 0;

  add(number) {
    // Kahan's sum, or many cents would drift.
    const step = number - this.#lost;
    const sum = this.sum + step;
    this.#lost = sum - this.sum - step;
    this.sum = sum;
    this.count++;
    if (number < this.min) this.min = number;
    if (number > this.max) this.max = number;
  }

  get figures() {
    const { count, sum, min, max } = this;
    const tidy = (number) => (Number.isInteger(number) ? number : Number(number.toPrecision(15)));
    return count === 0
      ? { sum: 0, mean: null, min: null, max: null }
      : { sum: tidy(sum), mean: tidy(sum / count), min, max };
  }
}

/** A spreadsheet often ends in its own total, which would double every sum. */
function warningOf(last) {
  if (!last?.cells.some((cell) => /^(grand )?(totals?|sum):?$/i.test(cell))) return undefined;
  return `Line ${last.line} looks like a row of totals, and was counted. Leave it out with where.`;
}

export function describe(args, host) {
  const { columns, rows, toNumber } = tableOf(args, host);
  const seen = columns.map((name) => ({ name, empty: 0, tally: new Tally(), values: new Map(), odd: undefined }));
  let [count, last] = [0, undefined];
  for (const { line, cells } of rows) {
    last = { line, cells };
    count++;
    seen.forEach((column, index) => {
      const cell = cells[index];
      if (!cell) {
        column.empty++;
        return;
      }
      const number = toNumber(cell);
      if (number === undefined) column.odd ??= { line, value: cell };
      else column.tally.add(number);
      if (column.values.size <= MAX_DISTINCT) column.values.set(cell, (column.values.get(cell) ?? 0) + 1);
    });
  }
  return {
    rows: count,
    warning: warningOf(last),
    columns: seen.map(({ name, empty, tally, values, odd }) => {
      const many = values.size > MAX_DISTINCT;
      const facts = { name, empty, distinct: many ? `over ${MAX_DISTINCT}` : values.size };
      if (tally.count > 0 && !odd) return { ...facts, type: "number", ...tally.figures };
      const top = [...values].sort((a, b) => b[1] - a[1]).slice(0, 5);
      return {
        ...facts,
        ...(tally.count > 0 ? { type: "mixed", numbers: tally.count, first_not_a_number: odd } : { type: "text" }),
        ...(many ? { examples: top.map(([value]) => value) } : { commonest: top }),
      };
    }),
  };
}

const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

const ORDERINGS = { "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };

function testOf({ column, op, value }, { indexOf, toNumber, numberAt }) {
  const index = indexOf(column);
  const text = fold(value);
  // The value is in the model's spelling, whatever the file's is.
  const number = value.trim() === "" ? Number.NaN : Number(value);
  const equals = (cell) => fold(cell) === text || (!/^0\d/.test(value) && toNumber(cell) === number);
  if (op === "contains") return ({ cells }) => fold(cells[index]).includes(text);
  if (op === "=" || op === "!=") return ({ cells }) => equals(cells[index]) === (op === "=");
  const compare = (row) =>
    Number.isNaN(number) ? order(fold(row.cells[index]), text) : order(numberAt(row, index), number);
  return (row) => row.cells[index] !== "" && ORDERINGS[op].includes(compare(row));
}

function* matching(table, where = []) {
  const tests = where.map((condition) => testOf(condition, table));
  for (const row of table.rows) if (tests.every((test) => test(row))) yield row;
}

/** The first `limit` rows by `keyOf`: numbers, then text, then empty cells. No more than those are kept for long. */
function firstOf(rows, keyOf, { descending = false, limit = 20 }) {
  const rank = (key) => (typeof key === "number" ? 0 : key ? 1 : 2);
  const compare = (a, b) => rank(a.key) - rank(b.key) || order(a.key, b.key) * (descending ? -1 : 1);
  let [kept, total] = [[], 0];
  for (const row of rows) {
    total++;
    if (keyOf || kept.length < limit) kept.push({ row, key: keyOf?.(row) });
    if (kept.length > limit + 1000) kept = kept.sort(compare).slice(0, limit);
  }
  return {
    total,
    rows: kept
      .sort(compare)
      .slice(0, limit)
      .map(({ row }) => row),
  };
}

export function rows(args, host) {
  const table = tableOf(args, host);
  const columns = args.columns ?? table.columns;
  const shown = args.columns?.map(table.indexOf) ?? columns.map((_, index) => index);
  const by = args.sort_by && table.indexOf(args.sort_by);
  const keyOf = args.sort_by ? ({ cells }) => table.toNumber(cells[by]) ?? fold(cells[by]) : undefined;
  const found = firstOf(matching(table, args.where), keyOf, args);
  return { matched: found.total, columns, rows: found.rows.map(({ cells }) => shown.map((index) => cells[index])) };
}

export function totals(args, host) {
  const table = tableOf(args, host);
  const { group_by: names = [], column, sort_by: figure = column ? "sum" : "count", descending = true, limit } = args;
  if (!column && figure !== "count") throw new Error(`Sorting by ${figure} needs a column.`);
  const [keys, index] = [names.map(table.indexOf), column && table.indexOf(column)];
  const groups = new Map();
  let last;
  for (const row of matching(table, args.where)) {
    last = row;
    const label = keys.map((each) => row.cells[each]);
    const key = fold(label.join("\0"));
    if (!groups.has(key)) groups.set(key, { label, count: 0, tally: new Tally() });
    const group = groups.get(key);
    group.count++;
    if (column && row.cells[index]) group.tally.add(table.numberAt(row, index));
  }
  const all = [...groups.values()].map(({ label, count, tally }) => ({
    group: label,
    count,
    ...(column && tally.figures),
  }));
  const found = firstOf(all, (row) => row[figure], { descending, limit });
  return { groups: found.total, rows: found.rows, warning: warningOf(last) };
}
