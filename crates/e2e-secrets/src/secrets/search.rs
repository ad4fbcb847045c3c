//! Finding a secret in a text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::folding::{Folded, Tolerance};
use super::spellings::{encodings_of, parts_of};
use super::{SHORTEST, pattern};
use crate::url_tokens::looks_random;

/// A secret that was cut short is masked if this much of it is left.
const SHORTEST_PART: usize = 8;
/// The same where no ellipsis shows the cut, which is then at the end of the text.
const SHORTEST_UNMARKED_PART: usize = 16;
/// Of a secret with many lines, only the first parts are looked for in base64 and hex.
const MAX_ENCODED_PARTS: usize = 12;
const HASHES: usize = 1 << 16;
const ELLIPSES: [&str; 2] = ["…", "..."];

/// One secret, and what is shown in its place.
pub(crate) struct Secret {
    pub(crate) text: String,
    pub(crate) replacement: String,
    /// Made when it is first needed.
    index: OnceLock<Index>,
}

/// What is looked for to find one secret.
struct Index {
    terms: Vec<SearchTerm>,
    /// Every piece of the terms that is just long enough to count as an excerpt.
    pieces: HashSet<[u8; SHORTEST_PART]>,
    /// Whether the secret looks generated. Only then is its start masked where no ellipsis follows,
    /// since the start of a URL or a name is ordinary text.
    is_token: bool,
}

/// One spelling, folded.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SearchTerm {
    bytes: Vec<u8>,
    tolerance: Tolerance,
}

/// A text, folded once for all the secrets that are looked for in it.
pub(super) struct FoldedText<'a> {
    text: &'a str,
    views: Vec<FoldedView>,
}

struct FoldedView {
    folded: Folded,
    tolerance: Tolerance,
    ellipses: Vec<Range<usize>>,
    /// By hash, which runs of four bytes the text has. It rules out most search terms without a search.
    has_hash: Vec<bool>,
}

impl<'a> FoldedText<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let views = Folded::readings_of(text).into_iter().flat_map(|reading| {
            [Tolerance::Strict, Tolerance::Loose]
                .map(|tolerance| FoldedView::of(reading.with(tolerance), tolerance))
        });
        Self { text, views: views.collect() }
    }
}

impl Secret {
    pub(crate) fn new(text: &str, replacement: &str) -> Self {
        Self { text: text.to_owned(), replacement: replacement.to_owned(), index: OnceLock::new() }
    }

    /// Where it is in a text. The places may overlap.
    pub(super) fn places_in(&self, searched: &FoldedText<'_>) -> Vec<Range<usize>> {
        if self.text.chars().count() < SHORTEST {
            return Vec::new();
        }
        let own = self.text.trim();
        let literal = if own.chars().count() < SHORTEST { &self.text } else { own };
        let mut places = Vec::from_iter(places_of(literal.as_bytes(), searched.text.as_bytes()));
        let index = self.index.get_or_init(|| self.make_index());
        for view in &searched.views {
            let whole = index.terms_for(view.tolerance).flat_map(|term| view.places_of(term));
            let all = whole.chain(view.excerpts_of(index));
            places.extend(all.filter_map(|place| view.folded.source_of(place)));
        }
        places
    }

    /// A JavaScript regular expression for each spelling, with that spelling's length.
    pub(super) fn patterns(&self) -> Vec<(usize, String)> {
        let (texts, encodings) = self.spellings();
        let texts =
            texts.iter().map(|text| (text.len(), pattern::of_text(text, tolerance_for(text))));
        texts.chain(encodings.iter().map(|text| (text.len(), pattern::of_encoding(text)))).collect()
    }

    /// Its parts as they are written, and in other encodings.
    fn spellings(&self) -> (Vec<String>, Vec<String>) {
        let mut parts = parts_of(&self.text);
        parts.retain(|part| part.chars().count() >= SHORTEST);
        // A final line break is encoded with the rest.
        let whole = Some(&self.text).filter(|text| text.trim() != *text && !parts.is_empty());
        let encoded = parts.iter().take(MAX_ENCODED_PARTS).chain(whole);
        let encodings = encoded.flat_map(|part| encodings_of(part)).collect();
        // Folding knows the case only of ASCII.
        let foreign =
            parts.iter().filter(|part| !part.is_ascii() && tolerance_for(part) == Tolerance::Loose);
        let recased: Vec<_> =
            foreign.flat_map(|part| [part.to_lowercase(), part.to_uppercase()]).collect();
        parts.extend(recased);
        (parts, encodings)
    }

    fn make_index(&self) -> Index {
        let (texts, encodings) = self.spellings();
        let texts = texts.iter().map(|text| (text, tolerance_for(text)));
        let mut terms = Vec::new();
        for (text, tolerance) in texts.chain(encodings.iter().map(|text| (text, Tolerance::Loose)))
        {
            for reading in Folded::readings_of(text) {
                let bytes = reading.with(tolerance).bytes.trim_ascii().to_vec();
                terms.extend((bytes.len() >= SHORTEST).then_some(SearchTerm { bytes, tolerance }));
            }
        }
        terms.sort();
        terms.dedup();
        let pieces = terms.iter().flat_map(|term| term.bytes.windows(SHORTEST_PART));
        let pieces = pieces.filter_map(|piece| piece.try_into().ok()).collect();
        Index { terms, pieces, is_token: self.text.split_whitespace().any(looks_random) }
    }
}

impl FoldedView {
    fn of(folded: Folded, tolerance: Tolerance) -> Self {
        let marks = ELLIPSES.iter().flat_map(|mark| places_of(mark.as_bytes(), &folded.bytes));
        let mut ellipses: Vec<_> = marks.collect();
        ellipses.sort_by_key(|mark| mark.start);
        let mut has_hash = vec![false; HASHES];
        folded.bytes.windows(SHORTEST).for_each(|piece| has_hash[hash_of(piece)] = true);
        Self { folded, tolerance, ellipses, has_hash }
    }

    fn places_of(&self, term: &[u8]) -> Vec<Range<usize>> {
        let may_be_there = term.windows(SHORTEST).all(|piece| self.has_hash[hash_of(piece)]);
        if may_be_there { places_of(term, &self.folded.bytes).collect() } else { Vec::new() }
    }

    /// The pieces of a secret that an excerpt begins or ends with.
    fn excerpts_of(&self, index: &Index) -> Vec<Range<usize>> {
        let text = &self.folded.bytes;
        let terms = || index.terms_for(self.tolerance);
        let piece_at = |start: usize| {
            text.get(start..start + SHORTEST_PART).filter(|piece| index.pieces.contains(*piece))
        };
        let head_before = |end: usize| {
            let last = piece_at(end.checked_sub(SHORTEST_PART)?)?;
            let heads = terms().flat_map(|it| places_of(last, it).map(|place| &it[..place.end]));
            let length = heads.filter(|head| text[..end].ends_with(head)).map(<[u8]>::len).max()?;
            Some(end - length..end)
        };
        let tail_after = |start: usize| {
            let first = piece_at(start)?;
            let tails = terms().flat_map(|it| places_of(first, it).map(|place| &it[place.start..]));
            let length =
                tails.filter(|tail| text[start..].starts_with(tail)).map(<[u8]>::len).max()?;
            Some(start..start + length)
        };
        let is_middle = |place: &Range<usize>| {
            place.len() >= SHORTEST_PART
                && piece_at(place.start).is_some()
                && terms().any(|term| memmem::find(term, &text[place.clone()]).is_some())
        };
        let marked =
            self.ellipses.iter().flat_map(|mark| [head_before(mark.start), tail_after(mark.end)]);
        let middles =
            self.ellipses.windows(2).map(|pair| pair[0].end..pair[1].start).filter(is_middle);
        let unmarked = head_before(text.len())
            .filter(|head| index.is_token && head.len() >= SHORTEST_UNMARKED_PART);
        marked.flatten().chain(middles).chain(unmarked).collect()
    }
}

impl Index {
    fn terms_for(&self, tolerance: Tolerance) -> impl Iterator<Item = &[u8]> {
        let fitting = self.terms.iter().filter(move |term| term.tolerance == tolerance);
        fitting.map(|term| term.bytes.as_slice())
    }
}

fn hash_of(piece: &[u8]) -> usize {
    let &[a, b, c, d] = piece else { return 0 };
    (u32::from_le_bytes([a, b, c, d]).wrapping_mul(0x9E37_79B1) >> 16) as usize % HASHES
}

/// A secret that reads like a word or a number is masked only as it is written, or a password such
/// as "orders" would hide the heading "Orders".
fn tolerance_for(text: &str) -> Tolerance {
    let length = text.chars().count();
    let is_mixed = text.contains(char::is_alphabetic)
        && text.contains(|sign: char| !sign.is_alphabetic() && !sign.is_whitespace());
    if length >= 16 || (length >= 8 && is_mixed) { Tolerance::Loose } else { Tolerance::Strict }
}

fn places_of<'a>(term: &'a [u8], text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    // A site that renews its cookie with each answer gives thousands of long secrets, and preparing a search is costly.
    let starts = (term.len() <= text.len()).then(|| memmem::find_iter(text, term));
    starts.into_iter().flatten().map(|start| start..start + term.len())
}
