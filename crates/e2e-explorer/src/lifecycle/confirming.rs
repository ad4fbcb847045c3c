//! Clicks a record's "Delete", and answers the question that may follow.

use e2e_config::{Assertion, Cleanup, Step};
use e2e_guard::sounds_harmful;
use e2e_vocabulary::List;

use super::flow_tab::{Access, FlowResult, FlowTab};
use super::view::{Control, Prompt, Purpose, View};

/// In bytes. A longer text around an empty field is a whole page, and no request to type the record's name.
const LONGEST_QUESTION: usize = 600;
/// The variable for what a question asks to have typed.
const ANSWER: &str = "confirmation";

impl FlowTab<'_> {
    /// `typed` are the record's texts, one of which a question may ask for.
    pub(super) async fn click_and_confirm(
        &mut self,
        delete: &Control,
        typed: &[String],
    ) -> FlowResult<()> {
        let has_sent = self.click(delete.target.as_ref(), Access::Write).await?.sent_unsafe_request;
        let asks = |view: &View| has_sent || view.brought_up(Purpose::Agree).next().is_some();
        let view = self.view_when(asks).await?;
        // The page that a deletion returns to has a "Delete" of its own, which is another record's. So
        // once a request has gone out, only a question that names our record is answered.
        let may_ask = !has_sent || view.proof.is_some();
        let is_for_deleting =
            view.columns.is_empty() && view.address.parse().is_ok_and(|url| sounds_harmful(&url));
        let wants_its_name =
            view.prompt.as_ref().is_some_and(|it| it.text.len() <= LONGEST_QUESTION);
        let asks_on_a_page = view.is_fresh && (is_for_deleting || wants_its_name);
        let answers =
            view.brought_up(Purpose::Agree).filter(|it| may_ask && (it.pops || asks_on_a_page));
        let Some(agree) = answers.last() else { return Ok(()) };
        if let Some(proof) = view.proof.as_ref().filter(|_| !agree.pops) {
            self.expect(vec![Assertion::element_visible(self.template(proof))]);
        }
        if let Some(prompt) = &view.prompt {
            self.answer(prompt, typed).await?;
        }
        self.click(agree.target.as_ref(), Access::Write).await.map(drop)
    }

    /// Types what the question asks for. The test reads that from the question where it can, since its
    /// cleanup must answer for a record in any state: new, edited or incomplete.
    async fn answer(&mut self, prompt: &Prompt, typed: &[String]) -> FlowResult<()> {
        let Some(field) = prompt.field.as_ref().map(|field| self.template(field)) else {
            return Ok(());
        };
        let Prompt { text, quote, .. } = prompt;
        let quoted = typed.iter().filter(|value| value.contains(Cleanup::MARKER));
        let quoted = quoted.filter(|value| quote.text.contains(&self.expand(value)));
        let value = match (word_to_type(text), quoted.max_by_key(|value| value.len())) {
            (Some(word), _) => word.to_owned(),
            // Nothing shows where a name of several words ends in a sentence.
            (None, Some(value)) if value.contains(' ') && self.expand(value) != quote.text => {
                value.clone()
            }
            (None, value) => {
                let mut step = Step::capture(ANSWER, self.template(&quote.target));
                let is_whole = value.is_some_and(|value| self.expand(value) == quote.text);
                if let Step::Capture { regex, .. } = &mut step {
                    *regex = (!is_whole).then(code_with_marker);
                }
                self.perform(step, Access::Read).await?;
                format!("${{vars.{ANSWER}}}")
            }
        };
        self.perform(Step::fill(field, value), Access::Read).await.map(drop)
    }
}

/// The expression for the last code that holds the marker, such as `team/MARKER-a1`.
fn code_with_marker() -> String {
    let letters = "A-Za-z0-9_";
    format!(
        "^(?:.*[^{letters}/-])?([{letters}/-]*{}(?:[{letters}./-]*[{letters}-])?)",
        Cleanup::MARKER
    )
}

/// The word in a request such as `Type "delete" to confirm`.
fn word_to_type(question: &str) -> Option<&str> {
    let requests = regex::Regex::new(&List::RequestsToType.pattern()).ok()?;
    requests.captures(question)?.iter().skip(1).flatten().next().map(|word| word.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_code_of_a_question_is_taken_without_the_words_around_it() {
        let code =
            regex::Regex::new(&code_with_marker().replace(Cleanup::MARKER, "e2ez1")).unwrap();
        for (question, expected) in [
            ("This deletes acme/e2ez1a. Type e2ez1a.", "e2ez1a"),
            ("Enter its code (acme/e2ez1-v1.2)", "acme/e2ez1-v1.2"),
            ("请输入e2ez1a以确认", "e2ez1a"),
            ("e2ez1", "e2ez1"),
        ] {
            assert_eq!(&code.captures(question).unwrap()[1], expected);
        }
    }

    #[test]
    fn a_word_is_typed_only_if_the_question_sets_it_off() {
        assert_eq!(word_to_type("Please type DELETE to confirm."), Some("DELETE"));
        assert_eq!(word_to_type("Enter the word 'delete' below"), Some("delete"));
        assert_eq!(word_to_type("请输入“确认删除”以继续"), Some("确认删除"));
        assert_eq!(word_to_type("Enter delete reason"), None);
        assert_eq!(word_to_type("请输入删除原因"), None);
    }
}
