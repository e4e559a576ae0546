/** A number that a text states. */
export interface Figure {
  text: string;
  value: number;
  /** How far the true value may be from one that was rounded to this. */
  slack: number;
}

const MAX_FIGURES = 30;

/** Anyone can count this far, and such numbers also number lists and months. */
const SMALL = 10;

const STATED =
  /(?<![\w.,:/])(?<!\w-)(\d{1,3}(?:,\d{3}){1,6}|\d{1,18})(?:\.(\d{1,12}))?( ?%| ?(?:k|m|bn|thousand|million|billion)\b)?(?![\w:/]|[-.]\d)/gi;

const MAGNITUDES: Readonly<Record<string, number>> = { k: 1e3, t: 1e3, m: 1e6, b: 1e9 };

/** A fraction is stated in percent, cents in dollars, and bytes in larger units. */
const SCALES = [1, 100, 1e-2, 1e-3, 1e-6, 1e-9, 2 ** -10, 2 ** -20, 2 ** -30];

const isYear = (text: string): boolean => /^(19|20)\d\d$/.test(text);

/** Leaves out dates, times, versions, names such as Q1, sizes, which are told in a handier unit, and whole numbers below `least`. */
export function figuresIn(text: string, least = SMALL): Figure[] {
  const figures = [...text.matchAll(STATED)].flatMap(
    ({ 0: whole, 1: digits = "", 2: decimals = "", 3: unit = "", index }) => {
      const magnitude = MAGNITUDES[unit.trim().charAt(0).toLowerCase()] ?? 1;
      const value = Number(`${digits.replaceAll(",", "")}.${decimals}0`) * magnitude;
      const dated =
        isYear(whole) &&
        /\b(in|for|of|since|from|to|and|year|Q\d|[A-Z][a-z]{2,8}),? $/.test(text.slice(Math.max(0, index - 12), index));
      const sized = /^ [KMGT]i?B\b/i.test(text.slice(index + whole.length, index + whole.length + 5));
      if (dated || sized || (whole === digits && value < least) || (least > 0 && value === 100)) return [];
      return [{ text: whole, value, slack: (magnitude * 10 ** -decimals.length) / 2 }];
    },
  );
  return figures.slice(0, MAX_FIGURES);
}

/** Every number that a text could be read to hold: in a CSV file, `1,250` may be one or two. */
export function numbersIn(text: string): number[] {
  const plain = text.match(/\d{1,18}(?:\.\d{1,18})?/g) ?? [];
  const grouped = text.match(/(?<!\d)\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,18})?/g) ?? [];
  const worded = text.match(/(?<![\d.])\d{1,6}(?:\.\d{1,6})? ?(?:k|m|bn|thousand|million|billion)\b/gi) ?? [];
  return [
    ...[...plain, ...grouped].map((number) => Number(number.replaceAll(",", ""))),
    ...worded.flatMap((number) => figuresIn(number).map(({ value }) => value)),
  ];
}

export function holds(numbers: readonly number[], { value, slack }: Figure, scaled: boolean): boolean {
  // The last factor is for binary fractions.
  const near = (number: number): boolean => Math.abs(number - value) <= slack * 1.000001;
  return (scaled ? SCALES : [1]).some((scale) => numbers.some((number) => near(number * scale)));
}
