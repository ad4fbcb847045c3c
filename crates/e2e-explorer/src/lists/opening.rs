//! The test that opens a row's record, and compares it with the row.

use e2e_assert::RecordText;
use e2e_config::{Assertion, Interaction, Target, ValueKind, escape_template};
use e2e_guard::risk_of_label;
use e2e_steps::read_record;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::columns::Columns;
use super::task::Task;
use super::trial::{Trial, Tried};
use crate::links::label_reads;
use crate::survey::SCRIPT;

/// A list of this many rows will most likely still have a second one tomorrow.
const LONG_LIST: usize = 5;
const MOST_WAYS: usize = 3;

/// A control in a row that may open its record.
#[derive(Deserialize)]
struct Way {
    purpose: Purpose,
    words: String,
    link: Option<Url>,
    target: Target,
}

/// The best comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Purpose {
    View,
    Link,
    /// The row itself takes a click.
    Row,
    Edit,
    /// A link in a later column, which may well lead to another record.
    Related,
}

impl Trial<'_> {
    /// A task for each way from a row to its record that is known to be harmless.
    pub(super) async fn ways_to_a_record(&self) -> Tried<Vec<Task>> {
        // A page that always shows the first record would pass with the first row.
        let nth = usize::from(self.before.rows.len() >= LONG_LIST);
        let (session, row) = (self.tab.session, self.job.rows.clone().with_nth(Some(nth)));
        let found = session.find(&row).await.map_err(|error| error.to_string())?;
        let Some(element) = found.first() else { return Ok(Vec::new()) };
        let ways = session
            .call(element.frame(), &SCRIPT, "waysToRecord", json!([element.handle(), row]))
            .await;
        let mut ways: Vec<Way> = ways.map_err(|error| error.to_string())?;
        ways.retain(|way| match &way.link {
            Some(link) => self.job.followed.contains(link),
            // "Change status" begins as "Change" does.
            None => {
                way.words.is_empty()
                    || (label_reads(&way.words) && risk_of_label(&way.words, false).is_none())
            }
        });
        if ways.iter().any(|way| way.purpose != Purpose::Related) {
            ways.retain(|way| way.purpose != Purpose::Related);
        }
        ways.sort_by(|one, other| one.purpose.cmp(&other.purpose));
        Ok(ways
            .into_iter()
            .take(MOST_WAYS)
            .map(|way| Task::Open {
                is_a_link: way.link.is_some(),
                is_untrusted: way.link.is_none() && way.words.is_empty(),
                control: way.target,
                nth,
            })
            .collect())
    }

    pub(super) async fn open_record(&mut self, control: &Target, nth: usize) -> Tried<Interaction> {
        self.capture_row(Some(nth))?;
        self.click(control).await?;
        let mut columns = self.columns_shown(nth).await?;
        if columns.is_empty() {
            self.tab.wait_for_timers().await?;
            columns = self.columns_shown(nth).await?;
        }
        if columns.is_empty() {
            return Err("what it opens shows none of the row's own values".to_owned());
        }
        // A control that only tried to write leaves its row on show, which is no record's page.
        let is_a_link = matches!(self.job.task, Task::Open { is_a_link: true, .. });
        let dialogs = self.tab.session.find(&Target::role("dialog")).await.unwrap_or_default();
        self.check_nothing_was_stopped(is_a_link || !dialogs.is_empty())?;
        let names = columns.into_iter().flatten().map(|name| escape_template(&name));
        let description = "A row opens its own record, whose values agree with the row".to_owned();
        Ok(self.test("open-record", description, Assertion::record_matches_row(names.collect())))
    }

    /// The columns in which the page shows this row's value and not those of the other rows. It is
    /// empty unless one of them tells records apart. `None` stands for the title.
    async fn columns_shown(&self, nth: usize) -> Tried<Vec<Option<String>>> {
        let (session, list) = (self.tab.session, &self.before);
        let record = session.steadily(|| read_record(session, list)).await;
        let record = record.map_err(|error| error.to_string())?;
        if list.columns.is_empty() {
            return Ok(Vec::from_iter(self.shows_only_this(&record, None, nth).then_some(None)));
        }
        let columns = Columns::of(list);
        let shown: Vec<_> = (columns.iter())
            .filter(|column| {
                // A status or a figure may stand on the page for another reason, unless it has its caption.
                let is_telling = column.is_distinctive() && column.kind != ValueKind::Number;
                (is_telling || !record.under(Some(column.name)).is_empty())
                    && !column.has_symbols()
                    && self.shows_only_this(&record, Some(column.name), nth)
            })
            .collect();
        let tells_records_apart = shown.iter().any(|column| column.is_distinctive());
        Ok(shown
            .iter()
            .filter(|_| tells_records_apart)
            .map(|it| Some(it.name.to_owned()))
            .collect())
    }

    fn shows_only_this(&self, record: &RecordText, column: Option<&str>, nth: usize) -> bool {
        let cells = self.before.column(column).unwrap_or_default();
        let Some(own) = cells.get(nth).filter(|cell| !cell.is_blank()) else { return false };
        let others = cells.iter().filter(|cell| !cell.is_blank() && cell.value() != own.value());
        let (also, all) =
            (others.clone().filter(|cell| record.shows(column, cell)).count(), others.count());
        record.shows(column, own) && all > 0 && also * 2 < all
    }
}
