//! An exploration, in lines for a person.

use std::path::Path;

use e2e_config::{Merged, SiteConfig};
use e2e_explorer::says_not_kept;
use e2e_guard::Risk;
use e2e_reporter::{count, inert_line, stop_reason};
use e2e_result::{Exploration, Finding, LEFT_BEHIND, StopReason};

/// The most entries of one list.
const MAX_LISTED: usize = 15;

/// What an exploration added, what no longer fits, what it found and what it left.
pub(super) fn merge_summary(
    merged: &Merged,
    safe_requests: &[String],
    background_requests: &[String],
    exploration: &Exploration,
) -> String {
    let vanished = match exploration.stopped {
        Some(_) => "Not reached this time, and kept",
        None => "No longer found, and kept until you delete them",
    };
    let mut unverified = e2e_explorer::unverified(&merged.site);
    unverified.retain(|id| !exploration.findings.iter().any(|it| says_not_kept(it, id)));
    [
        listed_in_full(LEFT_BEHIND, &lines_of(&exploration.left_behind)),
        listed("Added", &merged.added),
        listed(
            "Skipped, for want of time to replay them; explore again",
            &unverified,
        ),
        listed(vanished, &merged.vanished),
        listed("Different on the site now, and kept as they were", &merged.changed),
        listed_in_full(
            "Added to \"safeRequests\", so tests will send them; delete any that changes data",
            safe_requests,
        ),
        listed_in_full(
            "Added to \"backgroundRequests\", so tests will not wait for them",
            background_requests,
        ),
        listed(
            "Can now check that their data arrives and no error shows; accept that with `agent-e2e review`",
            &Vec::from_iter(merged.offers.iter().map(|offer| offer.test.clone())),
        ),
        leftovers(exploration),
        format!(
            "Covered {} of {} found. ",
            exploration.pages_covered,
            count(exploration.pages_found, "page")
        ),
    ]
    .concat()
}

pub(crate) fn saved_line(site: &SiteConfig, path: &Path, is_written: bool) -> String {
    let (tests, path) = (count(site.test_ids().len(), "test"), path.display());
    match is_written {
        true => format!("Saved {tests} in {path}"),
        false => format!("No change to the {tests} in {path}"),
    }
}

/// The findings of an exploration, and what it did not open or try.
pub(super) fn leftovers(exploration: &Exploration) -> String {
    let Exploration { findings, stopped, unvisited, forms, avoided, .. } = exploration;
    let mut text = listed("Findings", &lines_of(findings));
    text += &listed_in_full("Not tested by writing", &lines_of(&exploration.not_written));
    if let Some(reason) = stopped {
        let next = match reason {
            StopReason::PageLimit => "Explore again with a higher --max-pages to go further",
            StopReason::TimeLimit => "Explore again to go on from there, or raise --time-limit",
            _ => "Explore again to go on from there",
        };
        text += &format!("Exploring stopped {}. {next}.\n", stop_reason(*reason));
    }
    text += &listed("Found but not opened", unvisited);
    // Those that are merely unknown are the ones that a person may want to allow.
    let mut by_doubt: Vec<_> = avoided.iter().collect();
    by_doubt.sort_by_key(|each| each.reason.starts_with(&Risk::Writes.to_string()));
    let links = by_doubt.into_iter().filter_map(|each| {
        let entry = each.safe_request.as_ref().filter(|entry| entry.method == "GET")?;
        Some(format!("{}: {entry}", each.control))
    });
    text += &listed(
        "Not followed; if one only reads, add its line to \"safeRequests\"",
        &links.collect::<Vec<_>>(),
    );
    if !forms.is_empty() || !avoided.is_empty() {
        text += &format!(
            "Left for a person: {} and {} that may change data. A run's report lists them.\n",
            count(forms.len(), "form"),
            count(avoided.len(), "control")
        );
    }
    text
}

fn lines_of(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{}: {}", finding.page, finding.message)).collect()
}

pub(crate) fn listed(title: &str, entries: &[String]) -> String {
    listed_up_to(MAX_LISTED, title, entries)
}

/// For entries that loosen a check, each of which a person must see.
pub(crate) fn listed_in_full(title: &str, entries: &[String]) -> String {
    listed_up_to(entries.len(), title, entries)
}

fn listed_up_to(most: usize, title: &str, entries: &[String]) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let mut text = format!("{title} ({}):\n", entries.len());
    for entry in entries.iter().take(most) {
        text += &format!("  {}\n", inert_line(entry));
    }
    if entries.len() > most {
        text += &format!("  ... and {} more\n", entries.len() - most);
    }
    text
}
