//! The test that a list keeps to its page size, and that its second page follows its first.

use e2e_config::{Capture, Check, Request};
use e2e_vocabulary::List;
use serde_json::Value;

use super::reaching::Reached;
use super::suite::Draft;
use super::trial::{equals, exists, in_filter, variable};
use super::{Explorer, Outcome};
use crate::answer::selector;
use crate::catalogue::Place;
use crate::input::Input;

/// A list with fewer records may well have no second one on another day.
const FEW: usize = 5;

/// The rest of the JSONPath of the field that tells these records apart.
pub(super) fn key_of(records: &[Value]) -> Option<(String, &Value)> {
    let first = records.first()?;
    let Some(fields) = first.as_object() else { return Some((String::new(), first)) };
    let ids = fields.keys().map(String::as_str).filter(|key| crate::source::names_an_id(key));
    let is_distinct = |key: &&str| {
        (first[*key].is_string() || first[*key].is_number())
            && !e2e_secrets::is_secret_name(key)
            && records[1..].iter().all(|other| other[*key] != first[*key])
    };
    let key =
        ["id", "uuid", "name"].into_iter().chain(ids).chain(["title", "url"]).find(is_distinct)?;
    Some((selector(key), &first[key]))
}

/// The inputs by which a list is paged.
pub(super) struct Paging<'a> {
    size: Option<&'a Input>,
    pub(super) offset: Option<&'a Input>,
    pub(super) page: Option<&'a Input>,
}

impl Explorer<'_> {
    pub(super) fn paging_of(&self, at: usize) -> Paging<'_> {
        let input = |is: &dyn Fn(&str) -> bool| {
            self.api
                .inputs(at)
                .iter()
                .find(|it| it.place != Place::Path && it.schema.is_scalar() && is(it.key()))
        };
        Paging {
            size: input(&|name| List::PageSizeFields.has(name)),
            offset: input(&|name| List::OffsetFields.has(name)),
            page: input(&|name| List::PositionFields.has(name) && !List::OffsetFields.has(name)),
        }
    }

    pub(super) async fn paging_test(&self, reached: &Reached, outcome: &mut Outcome) {
        let (route, at) = (&reached.route, reached.route.node.operation);
        let Some((list, records)) = reached.list.as_ref().filter(|(_, records)| records.len() > 1)
        else {
            return;
        };
        let Some((key, sample)) = key_of(records) else { return };
        let Paging { size, offset, page } = self.paging_of(at);
        let call = |position: Option<(&Input, u64)>, most: u64, checks: Vec<Check>| -> Request {
            let values = Vec::from_iter(
                position.into_iter().chain(size.zip(Some(most))).map(|(it, n)| (it, n.into())),
            );
            route.request(self, &values).with_assertions(checks)
        };
        let item = |position: usize| format!("{list}[{position}]");
        let may_be_short = records.len() < FEW || reached.is_scarce(self);
        let taking = |request: Request, name: &str, position: usize| {
            let capture = Capture::Path(format!("{}{key}", item(position)));
            request
                .with_capture([(name.to_owned(), capture)].into())
                .with_unless_empty(may_be_short)
        };

        // With no size to choose, there may be no second page, which some servers answer with 404.
        let next = reached.trial.body().get("next").filter(|_| size.is_none());
        if next.is_some_and(Value::is_null) {
            return;
        }
        let if_there_is_more = |mut request: Request| {
            request
                .capture
                .extend(next.map(|_| ("next".to_owned(), Capture::Path("$.next".to_owned()))));
            request.unless_empty |= next.is_some();
            request
        };

        // Pages are counted from 1 or from 0.
        let starts = page.into_iter().flat_map(|it| [(it, 1), (it, 0)]).chain(offset.zip(Some(0)));
        let mut ways = Vec::from_iter(starts.map(|(input, first)| match size {
            Some(_) => vec![
                taking(call(Some((input, first)), 2, vec![exists(&item(2), false)]), "second", 1),
                call(
                    Some((input, first + 1)),
                    1,
                    vec![
                        equals(&format!("{}{key}", item(0)), variable("second").into()),
                        exists(&item(1), false),
                    ],
                ),
            ],
            None => vec![
                if_there_is_more(taking(call(Some((input, first)), 0, Vec::new()), "first", 0)),
                call(
                    Some((input, first + 1)),
                    0,
                    vec![exists(
                        &format!("{list}[?@{key} == {}]", in_filter("first", sample)),
                        false,
                    )],
                ),
            ],
        }));
        let can_turn = ways.len();
        ways.extend(
            size.map(|_| vec![taking(call(None, 1, vec![exists(&item(1), false)]), "first", 0)]),
        );
        let has_ways = !ways.is_empty();
        for (number, way) in ways.into_iter().enumerate() {
            let steps = [route.before.clone(), way].concat();
            if self.read(&steps).await.has_passed() {
                let what =
                    if number < can_turn { "turns its pages" } else { "keeps to its page size" };
                let draft = Draft::new(at, "next-page", format!("{} {what}", self.api.key(at)));
                outcome.findings.extend(
                    (number >= can_turn && can_turn > 0)
                        .then(|| (at, "its second page does not follow its first".to_owned())),
                );
                return outcome.drafts.push(Draft { steps, ..draft });
            }
        }
        outcome.findings.extend(
            has_ways.then(|| (at, "it does not keep to the page that is asked for".to_owned())),
        );
    }
}
