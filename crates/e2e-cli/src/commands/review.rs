//! `review`

use e2e_project::{CancellationToken, ErrorKind, Proposal, Result};
use e2e_reporter::{count, inert_line};

use crate::args::ReviewArgs;
use crate::exit::Exit;
use crate::{asking, opening, output};

pub(crate) async fn review(args: ReviewArgs, cancel: CancellationToken) -> Result<Exit> {
    let site = opening::open_existing(&args.site, cancel)?;
    let review = site.review(&args.selection.options()).await?;
    let can_ask = asking::can_ask();
    let (mut accepted, mut still_red) = (0, review.unmended.len());
    for proposal in &review.proposals {
        output::print(&diff(proposal))?;
        // Saved one by one, so that an interruption loses no answer.
        let is_wanted = args.accept || (can_ask && ask()?);
        if is_wanted && site.accept(proposal)? {
            accepted += 1;
            continue;
        }
        if is_wanted {
            output::warning(&format!(
                "{} was edited meanwhile, and is left as it is",
                proposal.test
            ));
        }
        still_red += usize::from(proposal.failure.is_some());
    }
    for (test, why) in &review.unmended {
        output::print(&format!("{}\n\n", inert_line(&format!("NO PROPOSAL for {test}: {why}"))))?;
    }
    let (changes, path) = (count(review.proposals.len(), "change"), site.site().path().display());
    output::print(&match (review.proposals.len(), accepted) {
        (0, _) if still_red == 0 => {
            "Every test passes as it is written. Nothing to review.\n".to_owned()
        }
        (0, _) => "Nothing was changed.\n".to_owned(),
        (_, 0) if !can_ask && !args.accept => format!(
            "Proposed {changes}, and changed nothing. Accept with --accept, or choose on a terminal.\n"
        ),
        _ => format!("Accepted {accepted} of {changes} in {path}\n"),
    })?;
    Ok(if still_red == 0 { Exit::Success } else { Exit::TestFailed })
}

fn diff(proposal: &Proposal) -> String {
    let mut text = inert_line(&format!("{}: {}", proposal.test, proposal.reason())) + "\n";
    for (sign, line) in e2e_project::changed_lines(proposal) {
        text += &format!("{sign} {}\n", inert_line(&line));
    }
    text + "\n"
}

fn ask() -> Result<bool> {
    let answer = asking::yes_or_no("Accept this change?");
    answer.ok_or_else(|| {
        ErrorKind::Interrupted.because("interrupted; what you had accepted is saved.")
    })
}
