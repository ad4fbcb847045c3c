//! The test that exports a list, and finds one of its rows in the file.

use std::time::Duration;

use e2e_assert::Verdict;
use e2e_browser::DownloadState;
use e2e_config::{Assertion, Interaction, Take, Target};
use e2e_guard::sounds_harmful;
use e2e_steps::{WriteGuard, judge_download};
use e2e_vocabulary::List as Words;
use tokio::time::Instant;

use super::columns::Columns;
use super::controls::Control;
use super::trial::{Trial, Tried, VALUE};
use crate::safe_requests::entry_for;

/// How many further clicks an export may take, in a menu of formats or a dialog of options.
const MOST_CLICKS: usize = 2;
/// How long a file may take to begin once the page has settled, and to arrive.
const BEGINS_WITHIN: Duration = Duration::from_secs(2);
const ARRIVES_WITHIN: Duration = Duration::from_secs(20);

impl Trial<'_> {
    pub(super) async fn export(&mut self, control: &Target, is_a_menu: bool) -> Tried<Interaction> {
        let session = self.tab.session;
        session.keep_downloads().await.map_err(|error| error.to_string())?;
        self.controls().await?;
        self.click(control).await?;
        if is_a_menu {
            // "Import CSV" names a format too.
            let mut items = self.new_controls().await?;
            items.retain(|it| it.says(Words::ExportLabels));
            let item = next_control(items).ok_or("no export was found")?;
            self.click(&self.target_of(&item).await?).await?;
        }
        for _ in 0..MOST_CLICKS {
            if !session.downloads().is_empty() {
                break;
            }
            let Some(next) = next_control(self.new_controls().await?) else { break };
            let target = self.target_of(&next).await?;
            self.click(&target).await?;
        }
        self.wait_for_file().await?;

        let list = self.before.clone();
        let columns = Columns::of(&list).to_search().into_iter().map(Some).chain([None]);
        let mut failure = None;
        for column in columns.take(3) {
            let value = self.capture_value(column, Take::Rare)?;
            if let Verdict::Fails { seen } = judge_download(session, None, Some(&value)).await {
                failure = failure.or(Some(format!("expected a file with \"{value}\", but {seen}")));
                continue;
            }
            // The file shows that the POST, if there was one, exports. A replay must be allowed to send it.
            let (sent, listed) = (session.journal().unsafe_sent, WriteGuard::of(self.tab.site));
            let unlisted = sent.iter().filter(|request| !listed.allows(request));
            self.tab.learned.lock().safe.extend(unlisted.map(entry_for));
            let name = session.downloads().pop().map(|file| file.name).unwrap_or_default();
            let ending = name.rfind('.').map(|dot| e2e_config::escape_template(&name[dot..]));
            let assertion = Assertion::download(ending, Some(VALUE.to_owned()));
            return Ok(self.test(
                "export",
                "The export holds a row of the list".to_owned(),
                assertion,
            ));
        }
        Err(failure.unwrap_or_default())
    }

    async fn wait_for_file(&self) -> Tried<()> {
        let (session, began) = (self.tab.session, Instant::now());
        loop {
            match session.downloads().last().map(|file| &file.state) {
                None if began.elapsed() > BEGINS_WITHIN => {
                    return Err("nothing was downloaded".to_owned());
                }
                Some(DownloadState::Remote) => {
                    return Err("a remote browser's downloads cannot be read".to_owned());
                }
                Some(state)
                    if *state != DownloadState::Running || began.elapsed() > ARRIVES_WITHIN =>
                {
                    return Ok(());
                }
                _ => session.next_change().await,
            }
        }
    }
}

/// What to click in the menu or dialog that has come up. A question is answered only if it is about the export.
fn next_control(mut offered: Vec<Control>) -> Option<Control> {
    offered.retain(|it| {
        it.is_clickable()
            && !it.says(Words::DeleteRecordLabels)
            && !it.link.as_ref().is_some_and(sounds_harmful)
    });
    let is_about_it =
        |it: &Control| it.dialog.as_ref().is_some_and(|text| asks_only_to_export(text));
    let in_dialog = offered.iter().rfind(|it| {
        is_about_it(it)
            && !it.says(Words::ExportFormats)
            && (it.says(Words::ExportLabels) || it.says(Words::AgreeLabels))
    });
    let format = offered.iter().find(|it| it.says(Words::ExportFormats));
    in_dialog.or(format).or(offered.iter().find(|it| it.says(Words::ExportLabels))).cloned()
}

/// Whether a dialog is about an export, and its question, if it has one, names no change besides.
fn asks_only_to_export(dialog: &str) -> bool {
    let question = dialog.split_once(['?', '？']).map_or("", |(question, _)| question);
    let question = question.to_lowercase();
    // Before the word for exporting, "confirm" only asks.
    let mut exports = Words::Downloads.written().iter();
    let rest = exports.find_map(|word| Some(question.split_once(word)?.1)).unwrap_or(&question);
    Words::Downloads.is_in(dialog)
        && !Words::Writes.is_in(&question)
        && !Words::Commands.is_in(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_that_also_names_a_change_is_not_answered() {
        assert!(asks_only_to_export("是否确认导出所有用户数据项? 取消 确定"));
        assert!(asks_only_to_export("CSV export options Cancel Export"));
        assert!(!asks_only_to_export("Export and mark these orders as sent? No Yes"));
        assert!(!asks_only_to_export("Are you sure? No Yes"));
    }
}
