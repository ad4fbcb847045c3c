//! A model writes the test cases for a requirement.

use e2e_config::SiteConfig;
use e2e_llm::{Client, LlmError, Message};
use e2e_project::Case;

use crate::fence::fenced;
use crate::prompts;
use crate::tools::{Use, tools_for};

const MOST_CASES: usize = 8;
/// In characters.
const LONGEST_BRIEFING: usize = 24_000;

/// A case with no step or no expectation could not fail, and is left out.
pub(crate) async fn write_cases(client: &Client, briefing: &str) -> Result<Vec<Case>, LlmError> {
    let limits = SiteConfig::default().with_max_output(Some(LONGEST_BRIEFING));
    let messages = [Message::system(prompts::CASES), Message::user(&fenced(briefing, &limits))];
    let reply = client.complete(&messages, &tools_for(Use::Cases)).await?;
    let reported =
        reply.calls.iter().filter_map(|call| call.arguments.as_ref().ok()?["cases"].as_array());
    let cases = reported.flatten().filter_map(|it| {
        let mut case: Case = serde_json::from_value(it.clone()).ok()?;
        (case.page, case.test) = (case.page.filter(|id| !id.is_empty()), None);
        case.expected.retain(|text| !text.trim().is_empty());
        (!case.steps.is_empty() && !case.expected.is_empty()).then_some(case)
    });
    Ok(cases.take(MOST_CASES).collect())
}
