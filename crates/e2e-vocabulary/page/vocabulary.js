// Regular expressions for the lists of words. Several scripts load this file, so it declares only functions.

/** @param {string} text */
function escapeRegExp(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/**
 * @param {string} list
 * @returns {string} the source of a regular expression that matches any entry of the list
 */
function anyOf(list) {
  const sources = VOCABULARY[list].map((entry) => escapeRegExp(entry).replaceAll(" ", "[ _-]?").replaceAll("…", ".*"));
  return `(?:${sources.toSorted((one, other) => other.length - one.length).join("|")})`;
}

/**
 * @param {string} list
 * @returns {RegExp} finds an entry, though not inside a longer word of a script that has spaces between words
 */
function wordsIn(list) {
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}]";
  const boundary = `(?:(?<!${letter})|(?!${letter}))`;
  return new RegExp(`${boundary}${anyOf(list)}${boundary}`, "iu");
}

/**
 * A phrase list, whose entries are literal texts or `/patterns/`. `src/phrases.rs` is the same in Rust.
 * @param {string} list
 * @returns {{test(text: string): boolean, removeFrom(text: string): string}}
 */
function phrasesIn(list) {
  /** @type {RegExp[] | undefined} made at first use, since every document loads every list */
  let made;
  const patterns = () =>
    (made ??= VOCABULARY[list].map((entry) => {
      const [, source = escapeRegExp(entry), flags = "i"] = entry.match(/^\/(.*)\/(i?)$/) ?? [];
      return new RegExp(source, flags);
    }));
  return {
    test: (text) => patterns().some((pattern) => pattern.test(text)),
    removeFrom: (text) => patterns().reduce((rest, each) => rest.replace(new RegExp(each, `${each.flags}g`), ""), text),
  };
}
