//! Finding a new record in its list, by a random text that it was made with. Some APIs answer a
//! creation with nothing but "done".

use std::collections::BTreeMap;

use e2e_config::{Capture, Request, spelled};
use e2e_values::Kind;
use e2e_values::words::folded;
use serde_json::Value;

use super::{Binding, Node, Plan, ValueSource};
use crate::answer::selector;
use crate::api::Api;
use crate::catalogue::Place;
use crate::lists::records_in;
use crate::notes::NotesByOperation;

#[derive(Debug, Clone)]
pub(crate) struct Lookup {
    /// The call of the list.
    pub(crate) list: Node,
    /// The field that holds the text, and the text's template.
    pub(crate) key: String,
    pub(crate) template: String,
    /// Whether the list shows the record however many others there are.
    pub(crate) is_narrow: bool,
}

impl Plan {
    /// How to find the record of the call at `node`.
    pub(crate) fn lookup(
        &self,
        api: &Api,
        all_notes: &NotesByOperation,
        node: usize,
    ) -> Option<Lookup> {
        let own = &self.nodes[node];
        let is_marked = |binding: &&Binding| {
            let (ValueSource::Generated { template, .. } | ValueSource::Fixed(template)) =
                &binding.source
            else {
                return false;
            };
            let input = &binding.input;
            input.place == Place::Body
                && (input.json_path.len(), input.min_items, input.schema.kind)
                    == (1, None, Kind::String)
                && spelled(template).contains("${random}")
        };
        let marked =
            own.bindings.iter().filter(is_marked).min_by_key(|it| !it.input.is_naming())?;
        let (key, template) = (marked.input.key().to_owned(), self.template(marked));
        let each = api.lists_of(own.operation).into_iter().filter_map(|at| {
            let mut list = self.call_on(api, all_notes, node, at)?;
            let filter = api.inputs(at).iter().find(|input| {
                folded(input.key()) == folded(&key)
                    && input.place != Place::Path
                    && input.schema.is_scalar()
            });
            let is_narrow = filter.is_some() || list.in_path().any(|it| it.record().is_some());
            list.bindings.retain(|binding| Some(&binding.input) != filter);
            let source = ValueSource::Fixed(template.clone());
            list.bindings.extend(filter.map(|input| Binding { input: input.clone(), source }));
            Some(Lookup { list, key: key.clone(), template: spelled(&template), is_narrow })
        });
        each.min_by_key(|lookup| !lookup.is_narrow)
    }
}

impl Lookup {
    /// The same lookup, for the record with this very text.
    pub(crate) fn of_text(&self, text: &str) -> Self {
        let mut own = Self { template: e2e_config::escape_template(text), ..self.clone() };
        for binding in &mut own.list.bindings {
            if matches!(&binding.source, ValueSource::Fixed(value) if *value == self.template) {
                binding.source = ValueSource::Fixed(own.template.clone().into());
            }
        }
        own
    }

    /// The JSONPath of the one record with this text in the list's answer, as a template, and that record.
    pub(crate) fn record_in(
        &self,
        api: &Api,
        answer: &Value,
        text: &str,
    ) -> Option<(String, Value)> {
        let (list, records) = records_in(answer, &api.profiles[self.list.operation].noun)?;
        let mut found = records.iter().filter(|record| record[&self.key] == text);
        let only = found.next().filter(|_| found.next().is_none())?;
        Some((self.path_in(&list), only.clone()))
    }

    /// The JSONPath of the record in the list at this one.
    pub(crate) fn path_in(&self, list: &str) -> String {
        format!("{list}[?@{} == '{}']", selector(&self.key), self.template)
    }

    /// The list's call, which takes from the record at `path` what was to come from the creation's answer.
    pub(crate) fn capturing(
        &self,
        api: &Api,
        plan: &Plan,
        path: &str,
        captures: BTreeMap<String, Capture>,
    ) -> Request {
        let moved = captures.into_iter().map(|(name, capture)| {
            let mut conversion = capture.conversion();
            conversion.json = conversion.json.map(|own| {
                let rest = own.trim_start_matches('$');
                format!(
                    "{path}{}",
                    rest.strip_prefix(".data").filter(|it| it.starts_with('.')).unwrap_or(rest)
                )
            });
            (name, conversion.into())
        });
        plan.request(api, &self.list).with_capture(moved.collect())
    }
}
