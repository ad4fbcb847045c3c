//! Which value of an earlier call fills an input, and how it is converted.

use e2e_config::{Cast, Conversion};
use e2e_values::Kind;
use e2e_values::words::{folded, terms};

use crate::answer::Leaf;
use crate::catalogue::Place;
use crate::input::Input;
use crate::words::is_same_word;

/// The keys that are preferred, in order, for an input that wants an id, a name or a serial number.
const BY_ID: [&str; 9] = ["id", "uuid", "key", "code", "no", "number", "slug", "username", "name"];
const BY_NAME: [&str; 9] =
    ["slug", "login", "username", "name", "key", "code", "uuid", "id", "title"];
const BY_NUMBER: [&str; 5] = ["number", "iid", "index", "no", "id"];
/// The digits at the end of an id such as `V1|P792`.
pub(crate) const FINAL_DIGITS: &str = r"(\d+)$";
/// From this score on, the names of the input and of the value agree so well that no check is
/// needed.
const CERTAIN: i32 = 85;

/// A value of an earlier call, and how it is converted.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Extraction {
    /// A JSONPath, `header:NAME` or `sent:INPUT`.
    pub(crate) place: String,
    pub(crate) regex: Option<String>,
    pub(crate) cast: Option<Cast>,
    /// Whether a rule, a link or the names leave no doubt that it is the right value.
    pub(crate) is_certain: bool,
}

/// The values that could fill an input, best first. They come from a call that makes or lists a
/// `noun`, whose answer has these `leaves` and which `sent` these inputs.
pub(crate) fn extractions_for(
    input: &Input,
    noun: &[String],
    leaves: &[Leaf],
    sent: &[&Input],
) -> Vec<Extraction> {
    let mut wanted = terms(input.key());
    wanted.retain(|word| !noun.iter().any(|own| is_same_word(own, word)));
    let (last, about) =
        (wanted.last().map_or("", String::as_str), terms(&input.schema.description));
    let wants_number = matches!(input.schema.kind, Kind::Integer | Kind::Number);
    let has_textual_id = leaves.iter().any(|leaf| leaf.keys == ["id"] && leaf.kind == Kind::String);
    let order: &[&str] = match last {
        "index" | "number" | "no" | "iid" => &BY_NUMBER,
        "id" | "uuid" => &BY_ID,
        _ if wants_number
            || input.schema.format.starts_with("uuid")
            || input.schema.kind == Kind::Any =>
        {
            &BY_ID
        }
        _ if has_textual_id
            && last != "name"
            && !about.iter().take(3).any(|word| word == "name") =>
        {
            &BY_ID
        }
        _ => &BY_NAME,
    };
    let own =
        |key: &str| terms(key).into_iter().filter(|word| !noun.contains(word)).collect::<String>();
    let rank = |key: &str| order.iter().position(|name| *name == own(key)).map(|at| at as i32);
    let score = |keys: &[String]| match keys {
        [] => Some(48),
        [key] if folded(key) == folded(input.key()) => Some(100),
        [key] if !last.is_empty() && own(key) == last => Some(90),
        [key]
            if about.windows(2).take(2).any(|pair| pair[0] == folded(key) && pair[1] == "of")
                && rank(key).is_some() =>
        {
            Some(70)
        }
        [key] => Some(50 - rank(key)?),
        [outer, key] if folded(outer) == last => Some(80 - rank(key)?),
        [outer, key] if folded(key) == folded(input.key()) && last != "id" && last != "name" => {
            Some(if about.contains(&folded(outer)) { 62 } else { 55 })
        }
        _ => None,
    };
    let answered = leaves.iter().filter(|leaf| leaf.kind != Kind::Boolean).filter_map(|leaf| {
        // In an envelope, `code` says whether the call succeeded.
        let is_status = leaf.keys == ["code"]
            && leaves.iter().any(|other| other.path.starts_with("$.data") || other.path == "$.msg")
            && !leaf.path.starts_with("$.data");
        let (penalty, regex) = match leaf.kind {
            Kind::String if wants_number => (25, Some(FINAL_DIGITS.to_owned())),
            Kind::Integer if input.schema.kind == Kind::String && order == BY_NAME => (10, None),
            _ => (0, None),
        };
        Some((
            score(&leaf.keys).filter(|_| !is_status)? - penalty,
            leaf.path.clone(),
            regex,
            leaf.kind,
        ))
    });
    // What the call sent may be needed too: an id that the client chose, or a name that the answer
    // does not repeat.
    let chosen = sent.iter().filter(|own| own.schema.kind != Kind::Boolean).filter_map(|own| {
        let points = match own.place {
            Place::Path if own.name == input.name => 95,
            Place::Path => 44,
            _ => score(&[own.key().to_owned()]).filter(|_| own.json_path.len() == 1)? - 12,
        };
        Some((points, format!("sent:{}", own.name), None, own.schema.kind))
    });
    let undocumented = ["$.id", "$.data.id"]
        .into_iter()
        .filter(|_| leaves.iter().all(|leaf| leaf.kind == Kind::Any))
        .map(|path| (49, path.to_owned(), None, Kind::Any));
    let located = (
        5,
        "header:Location".to_owned(),
        Some(r"([^/?#]+)/?(?:[?#].*)?$".to_owned()),
        Kind::String,
    );
    let mut scored: Vec<_> = answered.chain(chosen).chain(undocumented).chain([located]).collect();
    scored.sort_by_key(|(score, ..)| -score);
    let extraction = |(score, place, regex, kind): (i32, String, Option<String>, Kind)| {
        Extraction { is_certain: score >= CERTAIN, ..Extraction::new(place, regex, kind, input) }
    };
    scored.into_iter().map(extraction).collect()
}

impl Extraction {
    /// `kind` is the type of the value at `place`.
    pub(crate) fn new(place: String, regex: Option<String>, kind: Kind, input: &Input) -> Self {
        let is_text = regex.is_some() || kind == Kind::String;
        let cast = match input.schema.kind {
            _ if input.place != Place::Body || place.starts_with("sent:") => None,
            Kind::Integer | Kind::Number if is_text => Some(Cast::Number),
            Kind::String if matches!(kind, Kind::Integer | Kind::Number) && !is_text => {
                Some(Cast::String)
            }
            _ => None,
        };
        Self { place, regex, cast, is_certain: false }
    }

    /// The name of the earlier call's input, if the value is one that the call sent and not a part
    /// of its answer.
    pub(crate) fn sent(&self) -> Option<&str> {
        self.place.strip_prefix("sent:")
    }

    pub(crate) fn conversion(&self) -> Conversion {
        let header = self.place.strip_prefix("header:").map(str::to_owned);
        let json = header.is_none().then(|| self.place.clone());
        Conversion::default()
            .with_json(json)
            .with_header(header)
            .with_regex(self.regex.clone())
            .with_cast(self.cast)
    }

    /// An extraction of only the digits at the end of this one's value.
    pub(crate) fn digits(&self, input: &Input) -> Self {
        Self::new(self.place.clone(), Some(FINAL_DIGITS.to_owned()), Kind::String, input)
    }
}
