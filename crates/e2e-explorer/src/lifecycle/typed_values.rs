//! What to type into a field: values that fit it, and that a faulty save would change.

use e2e_config::{Cleanup, spelled};
use e2e_steps::Markers;
use e2e_values::{Field, samples, shaped_like};
use e2e_vocabulary::List;

use super::values::Input;
use super::view::{FieldKind, FormField};

/// Texts reach their limit, up to these lengths, so that a save which cuts them is noticed.
const LONGEST_TEXT: usize = 1000;
const LONGEST_LINE: usize = 200;
/// For fields with no `maxlength`, whose limit only the server knows.
const UNLIMITED_TEXT: usize = 300;
const UNLIMITED_LINE: usize = 60;
/// Letters outside ASCII, and signs that mean something in HTML or SQL, though they make no tag or command.
const SIGNS: &str = " é中文 R&D's \"5\" <3 ";
const FILLER: &str =
    "Made by agent-e2e to check that this text is saved whole and comes back the same. ";

/// What a text field takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Plain,
    Number,
    Date,
    Time,
    DateTime,
    Color,
    /// One that e2e-values knows by this name.
    Named(&'static str),
}

pub(super) fn format_of(field: &FormField) -> Format {
    let own_words = format!("{} {}", field.caption, field.name);
    // In `time_entry[comments]`, only the last word is about the field.
    let last_word = e2e_values::words::terms(&field.name).pop().unwrap_or_default();
    // A widget's looks say more than its label, which two fields for a day and a time may share.
    let looks = [List::DateFields, List::TimeFields].map(|list| list.matches(&field.hints));
    let is_a_picker = field.hints.contains("picker");
    // One widget serves for days and for times, and has a second class that says which.
    let is_a_clock = field.hints.contains("--time");
    let [is_date, is_time] = match looks {
        _ if is_a_clock => [false, true],
        [false, false] => [
            is_a_picker || List::DateFields.matches(&own_words),
            List::TimeFields.matches(&last_word),
        ],
        looks => looks,
    };
    // A product's colour may be a word.
    let is_for_a_code = format!("{} {} {}", field.value, field.hints, field.pattern).contains('#');
    match field.input_type.as_str() {
        _ if field.kind == FieldKind::Long => Format::Plain,
        "number" | "range" => Format::Number,
        "date" | "month" => Format::Date,
        "time" => Format::Time,
        "datetime-local" => Format::DateTime,
        "color" => Format::Color,
        "email" => Format::Named("email"),
        "url" => Format::Named("url"),
        "tel" => Format::Named("phone"),
        _ if List::ColorFields.matches(&own_words) && is_for_a_code => Format::Color,
        _ if is_date && is_time => Format::DateTime,
        _ if is_date => Format::Date,
        _ if List::NumberFields.matches(&own_words) => Format::Number,
        _ if field.hints.contains("input-number") || is_an_amount(&field.value) => Format::Number,
        _ if is_time => Format::Time,
        _ if List::EmailFields.matches(&own_words) => Format::Named("email"),
        _ if List::PhoneFields.matches(&own_words) => Format::Named("phone"),
        _ if List::UrlFields.matches(&own_words) => Format::Named("url"),
        _ => Format::Plain,
    }
}

/// A field, and all else that decides what is typed into it.
pub(super) struct Typing<'a> {
    pub(super) field: &'a FormField,
    /// Its position. That makes the values differ, so that swapped fields are noticed, and puts an
    /// end date after a start date.
    pub(super) place: usize,
    pub(super) is_edit: bool,
    /// What the list shows for other records.
    pub(super) examples: &'a [String],
    /// The greatest length that a refusal has named.
    pub(super) longest: Option<usize>,
    /// Whether to keep to values that hardly any form refuses.
    pub(super) is_plain: bool,
}

impl Typing<'_> {
    /// The inputs to try, the most telling first. Those of the edit are in the same order.
    pub(super) fn inputs(&self) -> Vec<Input> {
        let texts = match format_of(self.field) {
            format @ (Format::Date | Format::Time | Format::DateTime) => return self.dates(format),
            Format::Color => vec![if self.is_edit { "#b07235" } else { "#3572b0" }.to_owned()],
            Format::Number => self.numbers(),
            Format::Named(name) => self.named(name),
            Format::Plain if self.lists_amounts() => [self.numbers(), self.texts()].concat(),
            Format::Plain => self.texts(),
        };
        texts.into_iter().map(Input::Text).collect()
    }

    /// Days of the month that a calendar shows.
    pub(super) fn days(&self) -> Vec<Input> {
        let first = self.place.min(11) + usize::from(self.is_edit);
        [first, first + 1].map(|nth| Input::Pick { nth, search: Vec::new() }).to_vec()
    }

    fn dates(&self, format: Format) -> Vec<Input> {
        let field = self.field;
        let month = self.place.min(11) + 1;
        // No day is below 13, so none passes for a month.
        let day = (self.place.saturating_sub(11) + 13 + usize::from(self.is_edit)).min(28);
        // So early in the day, a wrong time zone changes the date too.
        let time = if self.is_edit { "05:48" } else { "04:37" };
        let [later, earlier] = [2036, 2020].map(|year| format!("{year}-{month:02}-{day}"));
        if !["", "text"].contains(&field.input_type.as_str()) {
            let texts = [later, earlier].map(|date| match format {
                _ if field.input_type == "month" => date[..7].to_owned(),
                Format::Time => time.to_owned(),
                Format::DateTime => format!("{date}T{time}"),
                _ => date,
            });
            let fits = |it: &String| *it >= field.min && (field.max.is_empty() || *it <= field.max);
            return texts.into_iter().filter(fits).map(Input::Text).collect();
        }
        let spell = |year: usize| {
            let (hints, full) = (field.hints.to_lowercase(), format!("{year}-{month:02}-{day}"));
            let pattern = regex::Regex::new(r"(yyyy|mm|dd)\W(mm|dd)\W(yyyy|dd)").ok();
            pattern.as_ref().and_then(|it| it.find(&hints)).map_or(full, |found| {
                let spelled = found.as_str().replace("yyyy", &year.to_string());
                spelled.replace("mm", &format!("{month:02}")).replace("dd", &day.to_string())
            })
        };
        let [later, earlier] = [2036, 2020].map(spell);
        let [moment, past_moment] = [&later, &earlier].map(|date| format!("{date} {time}:00"));
        let (to_the_minute, clock) = (format!("{later} {time}"), format!("{time}:00"));
        // Words may not tell whether a picker takes a day, a time or both.
        let texts = match format {
            Format::Time => vec![clock, time.to_owned(), moment, later],
            Format::Date => vec![later, earlier, moment, clock, format!("{month:02}/{day}/2036")],
            _ => vec![moment, past_moment, to_the_minute, later, clock],
        };
        texts.into_iter().map(Input::Date).chain(self.days().into_iter().take(1)).collect()
    }

    fn numbers(&self) -> Vec<String> {
        let field = self.field;
        let is_typed = ["number", "range"].contains(&field.input_type.as_str());
        let limit =
            |text: &String| text.parse::<f64>().ok().filter(|it| is_typed && it.abs() < 1e12);
        let [min, max, step] = [&field.min, &field.max, &field.step].map(limit);
        let edit = f64::from(u8::from(self.is_edit));
        let whole = (3.0 + self.place as f64).max(min.map_or(0.0, |min| min.ceil() + 1.0));
        let whole = whole.min(max.map_or(f64::MAX, |max| max.floor() - 2.0)) + edit;
        let has_decimals = |text: &String| {
            text.rsplit_once('.')
                .is_some_and(|(_, rest)| rest.starts_with(|it: char| it.is_ascii_digit()))
        };
        // A drawn field has a step for its buttons, and takes other numbers too.
        let is_strict = field.input_type == "number" && !field.hints.contains("input-number")
            || field.input_type == "range";
        let seems_decimal = has_decimals(&field.value)
            || self.examples.iter().any(has_decimals)
            || List::DecimalFields.matches(&format!("{} {}", field.caption, field.name));
        let fraction = match step {
            _ if self.is_plain => 0.0,
            Some(step) if step <= 0.01 => 0.57,
            Some(step) if step < 1.0 => step * (0.7 / step).floor().max(1.0),
            _ if field.step == "any" || (seems_decimal && !is_strict) => 0.57,
            _ => 0.0,
        };
        let fits = |number: &f64| {
            min.is_none_or(|min| *number >= min)
                && max.is_none_or(|max| *number <= max)
                && (!is_strict || step.is_none_or(|step| step <= 1.0))
        };
        let own = [whole + fraction, whole, 0.25 + edit / 2.0]
            .into_iter()
            .take(if fraction > 0.0 { 3 } else { 1 });
        let own = own.filter(fits).map(|number| ((number * 1e4).round() / 1e4).to_string());
        let kind = e2e_values::Kind::Number;
        let known = Field { kind, min, max, multiple_of: step, ..Field::default() };
        own.chain(sampled(&known)).take(4).collect()
    }

    fn named(&self, name: &str) -> Vec<String> {
        let known = Field { name: name.to_owned(), ..self.text_field() };
        let vary = |text: String| match self.is_edit {
            true if name == "phone" => text.replace("calc(random", "calc((random + 1)"),
            true => text.replace("${random}", "${random}b"),
            false => text,
        };
        let mut texts: Vec<_> = sampled(&known).map(vary).collect();
        // The first sample is a number that no telephone has, which most forms refuse.
        if name == "phone" && texts.len() > 1 {
            texts.swap(0, 1);
        }
        texts.truncate(3);
        texts
    }

    fn texts(&self) -> Vec<String> {
        let field = self.field;
        let most = self.longest.or(field.max.parse().ok());
        let has_room = most.is_none_or(|most| most >= Markers::LENGTH + 2);
        let marked = if has_room { self.marked_texts(most) } else { Vec::new() };
        let pattern = regex::Regex::new(&format!("^(?:{})$", field.pattern)).ok();
        let fits = |text: &String| {
            let example = text.replace(Cleanup::MARKER, "e2ez0a1b2c3d4e5f");
            field.pattern.is_empty() || pattern.as_ref().is_none_or(|it| it.is_match(&example))
        };
        let shaped = self.examples.iter().find(|it| is_a_code(it)).map(|it| shaped_like(it));
        let vary = |text: String| match self.is_edit {
            true => text.replace("calc(random", "calc((random + 1)"),
            false => text,
        };
        let known = Field { max: most.map(|most| most as f64), ..self.text_field() };
        let other =
            sampled(&known).nth(usize::from(self.is_edit)).or_else(|| sampled(&known).next());
        // A text field may want a number without saying so.
        let number = (3 + self.place + usize::from(self.is_edit)).to_string();
        let unmarked = match has_room {
            true => [shaped, Some(number), other],
            false => [other, shaped, Some(number)],
        };
        let unmarked = unmarked.into_iter().flatten().filter(|it| it.contains("${") || fits(it));
        marked.into_iter().filter(fits).chain(unmarked.map(vary)).collect()
    }

    /// A long text with signs, a long one with only letters, and a short one. Each begins with the
    /// marker, which so survives a cut.
    fn marked_texts(&self, most: Option<usize>) -> Vec<String> {
        let length = match self.field.kind {
            FieldKind::Long if self.field.is_code => UNLIMITED_LINE,
            FieldKind::Long => most.map_or(UNLIMITED_TEXT, |most| most.min(LONGEST_TEXT)),
            _ => most.map_or(UNLIMITED_LINE, |most| most.min(LONGEST_LINE)),
        };
        let letter = char::from(b'a' + (self.place % 26) as u8);
        let short = format!("{}{letter}{}", Cleanup::MARKER, if self.is_edit { 2 } else { 1 });
        let room = length.saturating_sub(Markers::LENGTH + 2);
        let signs = String::from_iter(SIGNS.chars().chain(FILLER.chars().cycle()).take(room));
        let letters = FILLER.chars().filter(char::is_ascii_lowercase).cycle();
        // A word that is too long for its table would push the row's buttons out of sight.
        let letters =
            String::from_iter(letters.take(room.min(UNLIMITED_LINE - Markers::LENGTH - 2)));
        let as_json = format!("{{\"e2e\": \"{short}\"}}");
        let is_json = self.field.value.starts_with(['{', '[']) || self.field.value == "null";
        match self.field.kind {
            FieldKind::Long if is_json => vec![as_json],
            _ if self.is_plain => vec![short; 3],
            FieldKind::Long => {
                let words = String::from_iter(" ".chars().chain(FILLER.chars().cycle()).take(room));
                let [signs, words] = [signs, words].map(|it| format!("{short}{}", it.trim_end()));
                vec![signs, words, short, as_json]
            }
            // Where other records have codes, signs would only be refused.
            _ if self.wants_a_code() && room < 8 => vec![short],
            _ if self.wants_a_code() => vec![format!("{short}{letters}"), short],
            _ => vec![format!("{short}{}", signs.trim_end()), format!("{short}{letters}"), short],
        }
    }

    /// Whether the list shows only amounts for this field, which are no numbers of records.
    fn lists_amounts(&self) -> bool {
        !self.examples.is_empty()
            && self.examples.iter().all(|it| is_an_amount(it))
            && !List::NameColumns.matches(&self.field.caption)
    }

    /// Whether the list shows only codes with a number for this field.
    fn wants_a_code(&self) -> bool {
        let is_numbered =
            |it: &String| is_a_code(it) && it.contains(|digit: char| digit.is_ascii_digit());
        !self.examples.is_empty() && self.examples.iter().all(is_numbered)
    }

    fn text_field(&self) -> Field {
        let field = self.field;
        Field {
            name: field.name.clone(),
            description: field.caption.clone(),
            kind: e2e_values::Kind::String,
            pattern: Some(format!("^(?:{})$", field.pattern)).filter(|_| !field.pattern.is_empty()),
            min: field.min.parse().ok(),
            max: field.max.parse().ok(),
            ..Field::default()
        }
    }
}

/// Whether a text is a number, and neither as long as a code nor padded like one.
fn is_an_amount(text: &str) -> bool {
    let whole = text.split('.').next().unwrap_or(text).replace(',', "");
    let is_padded = whole.len() > 1 && whole.starts_with('0');
    whole.parse::<i32>().is_ok_and(|it| it < 1_000_000)
        && text.replace(',', "").parse::<f64>().is_ok()
        && !is_padded
}

/// An address is none: another record's may be a real one, which the site might contact.
fn is_a_code(text: &str) -> bool {
    text.is_ascii() && text.len() <= 24 && !text.contains([' ', '@', '/', '.', ':'])
}

fn sampled(field: &Field) -> impl Iterator<Item = String> + use<> {
    samples(field, "").into_iter().map(|value| spelled(&value))
}
