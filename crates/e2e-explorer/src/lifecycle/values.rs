//! Which fields of a form are filled, and which options are chosen in them.

use e2e_config::escape_template;
use e2e_steps::Markers;
use e2e_vocabulary::List;

use super::kind::Kind;
use super::refusals::{Caution, Lessons};
use super::typed_values::{Format, Typing, format_of};
use super::view::{Column, FieldKind, Form, FormField};

/// A form with more switches than this has a table of rights or options, which are left as they are.
const MOST_TOGGLES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Create,
    Edit,
}

/// What is done to one field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Input {
    /// A template to type.
    Text(String),
    /// A date or a time, whose calendar must be closed afterwards.
    Date(String),
    /// The option at this position, if need be among those that a search finds.
    Pick {
        nth: usize,
        search: Vec<String>,
    },
    /// The option with this text.
    Option(String),
    Toggle(bool),
    /// The radio button at this position.
    Radio(usize),
    /// A generated file. `stem` is a template.
    File {
        stem: String,
        ending: String,
    },
}

/// Whether the field is the record's own, and takes any text, with room for the marker.
pub(super) fn holds_a_marker(field: &FormField) -> bool {
    matches!(field.kind, FieldKind::Text | FieldKind::Long)
        && field.target.is_some()
        && !field.is_in_row
        && format_of(field) == Format::Plain
        && field.max.parse().ok().is_none_or(|most: usize| most >= Markers::LENGTH + 2)
        && (field.required || !List::UntouchedFields.matches(&field.label))
}

/// Whether words are about rights, people or sending something.
pub(super) fn is_sensitive(words: &str) -> bool {
    let lists =
        [List::UntouchedFields, List::PersonFields, List::SendingFields, List::ProtectedRecords];
    lists.iter().any(|list| list.matches(words))
}

/// The column that shows a field, even if one of them has a longer name, as in "Is active".
fn column_of<'k>(field: &FormField, kind: &'k Kind) -> Option<&'k Column> {
    let caption = field.caption.to_lowercase();
    let is_alike = |column: &&Column| {
        let name = column.name.to_lowercase();
        name.chars().count().min(caption.chars().count()) > 1
            && (name.ends_with(&caption) || caption.ends_with(&name))
    };
    kind.column(field).or_else(|| kind.columns.iter().find(is_alike)).filter(|_| !field.is_in_row)
}

/// Whether the list may drop a record that has this state. It does not if it shows one now.
fn may_hide(field: &FormField, state: &str, kind: &Kind) -> bool {
    let is_listed = |column: &Column| {
        // A column of icons or switches has no texts to go by.
        (column.varies && column.texts.is_empty()) || column.texts.iter().any(|it| it == state)
    };
    List::StateLabels.matches(&field.label)
        && !field.is_in_row
        && !column_of(field, kind).is_some_and(is_listed)
}

/// Whether a pick has changed a field to something that the record may have.
pub(super) fn is_wanted_choice(before: &FormField, now: &FormField, kind: &Kind) -> bool {
    now.has_value()
        && now.value != before.value
        && !(before.has_value() && may_hide(now, &now.value, kind))
}

fn is_left_alone(field: &FormField, kind: &Kind, lessons: &Lessons) -> bool {
    let lesson = lessons.of(&field.label);
    let is_text = matches!(field.kind, FieldKind::Text | FieldKind::Long);
    let is_set = match field.kind {
        FieldKind::Toggle => field.place_in_group.is_none(),
        FieldKind::Radio => field.options.iter().any(|option| option.checked),
        FieldKind::File => false,
        _ => field.has_value(),
    };
    let is_demanded = lesson.is_demanded && !List::PersonFields.matches(&field.label);
    let is_needed = (field.required || is_demanded) && !is_set;
    // Checkboxes with no caption may choose among people.
    let is_unknown_group = field.place_in_group.is_some() && field.group.is_empty();
    let grants_rights = field.place_in_group.is_some()
        && (is_sensitive(&field.group) || List::UntouchedFields.matches(&field.caption));
    // A made-up text names nobody, but a number may be somebody's id.
    let is_untouched = List::UntouchedFields.matches(&field.label)
        && field.kind != FieldKind::Calendar
        && (!is_text || format_of(field) == Format::Number);
    // A record in another state may drop out of its list, unless the list shows several states.
    let is_a_state = List::StateLabels.matches(&field.label)
        && matches!(field.kind, FieldKind::Choice | FieldKind::Radio | FieldKind::Toggle)
        && !field.is_in_row
        && !column_of(field, kind).is_some_and(|column| column.varies);
    let is_extra = field.is_in_row || field.kind == FieldKind::File;
    let is_spared = (is_extra && !lessons.allows_extras())
        || (field.kind == FieldKind::File && !lessons.may_upload)
        || (lessons.caution == Caution::OnlyRequired && !holds_a_marker(field) && !field.required);
    lesson.is_given_up
        || (field.declines_to_send() && !is_text)
        || is_unknown_group
        || grants_rights
        || (field.is_in_row && is_sensitive(&field.section))
        || (field.kind == FieldKind::Toggle && List::ClearLabels.matches(&field.caption))
        || ((is_untouched || is_a_state || is_spared || lesson.unfilled.is_some()) && !is_needed)
}

/// The inputs to try in a field, the best first. With none, it is left as it is.
pub(super) fn inputs(
    field: &FormField,
    form: &Form,
    kind: &Kind,
    stage: Stage,
    lessons: &Lessons,
) -> Vec<Input> {
    let is_edit = stage == Stage::Edit;
    if let Some((_, parent)) = kind.parent.as_ref().filter(|(label, _)| *label == field.label) {
        return Vec::from_iter((!is_edit).then(|| Input::Option(parent.clone())));
    }
    if field.is_sending_switch() {
        return vec![Input::Toggle(false)];
    }
    if is_left_alone(field, kind, lessons) {
        return Vec::new();
    }
    let place = form.fields.iter().position(|other| other.label == field.label).unwrap_or(0);
    let examples = column_of(field, kind).map_or(&[][..], |column| &column.texts);
    let typing = Typing {
        field,
        place,
        is_edit,
        examples,
        longest: lessons.of(&field.label).longest,
        is_plain: lessons.caution >= Caution::PlainValues,
    };
    // A save that ignores a choice tends to take the first option, so that comes last. A state that
    // must be chosen is the exception, since the first is the likeliest to be listed.
    let positions = match is_edit {
        _ if List::StateLabels.matches(&field.label) && !field.has_value() => [0, 1, 2],
        true => [2, 1, 0],
        false => [1, 2, 0],
    };
    let search = if field.is_searchable { searches(examples) } else { Vec::new() };
    let picks = positions.map(|nth| Input::Pick { nth, search: search.clone() });
    match field.kind {
        FieldKind::Text | FieldKind::Long => typing.inputs(),
        FieldKind::Choice if field.is_empty_choice => Vec::new(),
        // Once it has a record, its button may be in a menu.
        FieldKind::Chooser if field.is_bare && field.button.is_none() => Vec::new(),
        FieldKind::Choice if field.is_typeable && !field.is_multiple => {
            picks.into_iter().chain(typing.inputs().into_iter().take(1)).collect()
        }
        FieldKind::Choice | FieldKind::Chooser => picks.to_vec(),
        // One pick chooses both ends of a range.
        FieldKind::Calendar if field.place_in_range == Some(1) => Vec::new(),
        FieldKind::Calendar => typing.days(),
        FieldKind::Radio => {
            let is_fit = |at: &usize| {
                let is_set = field.options.iter().any(|option| option.checked);
                let option = field.options.get(*at).filter(|option| !option.checked);
                option.is_some_and(|option| !(is_set && may_hide(field, &option.label, kind)))
            };
            positions.into_iter().filter(is_fit).map(Input::Radio).collect()
        }
        FieldKind::Toggle => Vec::from_iter(toggle(field, form, is_edit)),
        FieldKind::File => files(field, place, is_edit),
        FieldKind::Password | FieldKind::Other => Vec::new(),
    }
}

/// Of a group, the second and third are ticked, and the edit trades the second for the first.
fn toggle(field: &FormField, form: &Form, is_edit: bool) -> Option<Input> {
    let is_single = |it: &&FormField| it.kind == FieldKind::Toggle && it.place_in_group.is_none();
    let size = form.fields.iter().filter(|it| it.group == field.group).count();
    let is_flipped = match field.place_in_group {
        None => form.fields.iter().filter(is_single).count() <= MOST_TOGGLES,
        Some(0) => is_edit || size == 1,
        Some(1) => true,
        // The options may be records, of which some will be deleted.
        Some(2) => !is_edit && size > 3,
        Some(_) => false,
    };
    is_flipped.then_some(Input::Toggle(!field.checked))
}

/// Texts that are likely to find a record: the beginnings of those that the list shows, and common letters.
fn searches(examples: &[String]) -> Vec<String> {
    let beginning = |at: usize, length: usize| {
        Some(escape_template(&String::from_iter(examples.get(at)?.chars().take(length))))
    };
    let known = [beginning(0, 1), beginning(0, 3), beginning(1, 3)].into_iter().flatten();
    let mut texts = Vec::from_iter(known.chain(["a", "e", "1"].map(str::to_owned)));
    texts.dedup();
    texts
}

fn files(field: &FormField, place: usize, is_edit: bool) -> Vec<Input> {
    let accept = field.accept.to_lowercase();
    let wants_a_picture = List::PictureFields.matches(&format!("{} {}", field.label, field.name));
    let endings =
        if wants_a_picture { ["png", "jpg", "pdf", "txt"] } else { ["pdf", "png", "txt", "jpg"] };
    let is_accepted = |ending: &&str| {
        let types: &[&str] = match *ending {
            "png" => &["image/*"],
            "jpg" => &["image/*", "jpeg"],
            "txt" => &["text/"],
            _ => &[],
        };
        accept.is_empty() || types.iter().chain([ending]).any(|it| accept.contains(it))
    };
    let stem = format!("e2e-${{random}}-{place}{}", if is_edit { "b" } else { "a" });
    let file = |ending: &str| Input::File { stem: stem.clone(), ending: ending.to_owned() };
    endings.into_iter().filter(is_accepted).map(file).collect()
}
