//! Raw keys and raw values. The more likely a text is a record's, the more it takes to blame the page.

use e2e_assert::{KeyLikeness, is_raw_value, key_likeness};
use e2e_browser::{Drawing, DrawnText, Journal, TextPlace};
use e2e_config::Symptom;

use super::{Sighting, is_fetched_data};

pub(super) fn raw_texts(drawing: &Drawing, journal: &Journal) -> Vec<Sighting> {
    let mut found = Vec::new();
    for group in drawing.texts.chunk_by(|one, other| one.group == other.group) {
        let (values, others): (Vec<_>, Vec<_>) =
            group.iter().partition(|it| is_raw_value(&it.text));
        found.extend(raw_values(&values));
        found.extend(raw_keys(&others, &drawing.title, journal));
    }
    found
}

fn raw_values(values: &[&DrawnText]) -> Vec<Sighting> {
    let Some(first) = values.first() else { return Vec::new() };
    if first.place != TextPlace::Record {
        return values.iter().map(|it| on_the_page(Symptom::RawValue, it)).collect();
    }
    // People do type "null" into a field.
    let is_fault = values.len() > 1 || first.text != "null";
    vec![Sighting { is_fault, ..in_a_list(Symptom::RawValue, first) }]
}

fn raw_keys(texts: &[&DrawnText], title: &str, journal: &Journal) -> Vec<Sighting> {
    let keys: Vec<_> = texts.iter().filter_map(|it| Some((*it, key_likeness(&it.text)?))).collect();
    let is_a_records_name = |text: &str| title.contains(text) || is_fetched_data(text, journal);
    let tells_alone = |it: &DrawnText, likeness| match (it.place, likeness) {
        (TextPlace::Value, _) => false,
        (TextPlace::Caption, KeyLikeness::Fair | KeyLikeness::Strong)
        | (TextPlace::Menu, KeyLikeness::Strong)
        | (_, KeyLikeness::Certain) => true,
        (TextPlace::Caption, _)
        | (TextPlace::Menu, KeyLikeness::Fair)
        | (TextPlace::Text, KeyLikeness::Strong) => !is_a_records_name(&it.text),
        _ => false,
    };
    let (alone, rest): (Vec<_>, Vec<_>) =
        keys.into_iter().partition(|(it, likeness)| tells_alone(it, *likeness));
    let mut found: Vec<_> = alone.iter().map(|(it, _)| on_the_page(Symptom::RawKey, it)).collect();
    let listed: Vec<_> = (rest.iter())
        .filter(|(it, _)| matches!(it.place, TextPlace::Record | TextPlace::Text))
        .filter(|(_, likeness)| *likeness >= KeyLikeness::Fair)
        .collect();
    if let Some((first, _)) = listed.first().filter(|(first, _)| first.group_size > 1) {
        // A search may leave only the few records whose names look like keys, but those differ.
        let repeats = listed.iter().skip(1).any(|(it, _)| it.text == first.text);
        let are_enough = listed.len() > 2 || (repeats && !is_a_records_name(&first.text));
        let is_fault = are_enough && listed.len() * 5 >= first.group_size * 4;
        found.push(Sighting { is_fault, ..in_a_list(Symptom::RawKey, first) });
    }
    found
}

fn on_the_page(symptom: Symptom, it: &DrawnText) -> Sighting {
    Sighting::new(symptom, format!("the page shows the {symptom} \"{}\"", it.text))
}

fn in_a_list(symptom: Symptom, it: &DrawnText) -> Sighting {
    let detail = format!(", such as \"{}\"", it.text);
    Sighting { detail, ..Sighting::new(symptom, format!("{} shows a {symptom}", it.list)) }
}
