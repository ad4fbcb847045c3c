//! A strategy for people: a Markdown document to review, and a summary for the terminal.

use e2e_values::words::brief;

use super::{Change, Gap, Requirement, Strategy, Verdict};
use crate::facts::escaped;

/// In the document. The JSON has all.
const MOST_TESTS: usize = 12;

impl Requirement {
    fn state(&self) -> String {
        let change = match self.change {
            Change::Added => "added",
            Change::Changed => "changed",
            Change::Removed => "removed",
            Change::Unchanged => "unchanged",
        };
        match self.verdict {
            Some(Verdict::Passed) => format!("{change}, passed"),
            Some(Verdict::Failed) => format!("{change}, FAILED"),
            Some(Verdict::Unproven) => format!("{change}, unproven"),
            None => change.to_owned(),
        }
    }

    fn gap_in_words(&self) -> Option<&'static str> {
        self.gap.map(|gap| match gap {
            Gap::NotCovered => "No test covers it.",
            Gap::NotOffered => {
                "The site does not seem to offer it: no operation or page has its words."
            }
        })
    }

    fn markdown(&self, number: usize) -> String {
        let line = |text: &str| escaped(&brief(text, usize::MAX));
        let title = format!("{number}. {}", line(&self.section));
        let mut text =
            format!("\n## {} ({})\n\n> {}\n\n", title.trim_end(), self.state(), line(&self.quote));
        let listed = |label: &str, items: &[String]| {
            let shown = Vec::from_iter(
                items.iter().take(MOST_TESTS).map(|it| format!("`{}`", it.replace('`', "'"))),
            );
            let more = items
                .len()
                .checked_sub(MOST_TESTS + 1)
                .map(|more| format!(", and {} more", more + 1));
            (!items.is_empty())
                .then(|| format!("- {label}: {}{}\n", shown.join(", "), more.unwrap_or_default()))
        };
        text.extend(self.before.iter().map(|it| format!("- Before: {}\n", line(it))));
        text.extend(self.gap_in_words().map(|it| format!("- **{it}**\n")));
        text.extend(listed("Operations", &self.operations));
        text.extend(listed("Pages", &self.pages));
        text.extend(listed("Tests", &self.tests));
        text.extend(listed("No test calls", &self.uncovered).filter(|_| self.gap.is_none()));
        text.extend(self.bugs.iter().map(|it| format!("- Past bug: {}\n", line(it))));
        for case in &self.cases {
            text += &format!("- Case ({}): {}\n", line(&case.kind), line(&case.title));
            text.extend(case.steps.iter().map(|it| format!("  - {}\n", line(it))));
            text.extend(case.expected.iter().map(|it| format!("  - Expected: {}\n", line(it))));
        }
        text.extend(self.problems.iter().map(|it| format!("- **Problem:** {}\n", line(it))));
        text
    }
}

impl Strategy {
    fn counts(&self) -> String {
        let count = |change| self.requirements.iter().filter(|it| it.change == change).count();
        let [added, changed, removed, unchanged] =
            [Change::Added, Change::Changed, Change::Removed, Change::Unchanged].map(count);
        format!(
            "Requirements: {added} added, {changed} changed, {removed} removed, {unchanged} unchanged.\n"
        )
    }

    /// The document to review. What has not changed comes last.
    pub fn markdown(&self) -> String {
        let mut numbered = Vec::from_iter(self.requirements.iter().zip(1..));
        numbered.sort_by_key(|(it, _)| {
            (it.verdict != Some(Verdict::Failed), it.change == Change::Unchanged)
        });
        let each = String::from_iter(numbered.iter().map(|(it, number)| it.markdown(*number)));
        format!("# Test strategy for {}\n\n{}{each}", escaped(&self.document), self.counts())
    }

    /// A few lines for each requirement that is not as it was.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        for (it, number) in
            self.requirements.iter().zip(1..).filter(|(it, _)| it.change != Change::Unchanged)
        {
            text += &format!("{number}. [{}] {}\n", it.state(), brief(&it.quote, 110));
            let touched = [&it.operations[..], &it.pages].concat().join(", ");
            let counts = format!(
                "tests: {}, cases: {}, past bugs: {}",
                it.tests.len(),
                it.cases.len(),
                it.bugs.len()
            );
            text.extend(
                (!touched.is_empty())
                    .then(|| format!("     {} ({counts})\n", brief(&touched, 160))),
            );
            text.extend(
                it.gap_in_words()
                    .filter(|_| it.cases.is_empty())
                    .map(|gap| format!("     {gap}\n")),
            );
            text.extend(
                it.problems.iter().map(|problem| format!("     {}\n", brief(problem, 400))),
            );
        }
        let unmatched =
            self.requirements.iter().filter(|it| it.gap == Some(Gap::NotOffered)).count();
        text.extend((2 * unmatched > self.requirements.len()).then_some(
            "If the document and the site use different words or languages, add lines such as \"- 资产 = asset\" to a knowledge.md.\n",
        ));
        text + &self.counts()
    }
}
