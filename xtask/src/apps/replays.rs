//! Replays a suite again and again, while the application's data changes.

use anyhow::Result;
use e2e_result::RunResult;

use super::catalogue::CAN_AGE;
use super::product::Product;
use super::row::Replay;
use super::server::Server;

const CHANGES: [&str; 4] = ["add", "rename", "delete", "age"];

/// Gives each of `total` replays to `record`. Returns whether each left the data as it should be:
/// with this `fingerprint` at first, and later as the last change left it.
pub(crate) fn run(
    product: &Product,
    server: &Server,
    fingerprint: &str,
    total: usize,
    mut record: impl FnMut(&RunResult, Replay) -> Result<()>,
) -> Result<bool> {
    let app = product.app.name;
    let is_possible = |change: &&str| *change != "age" || CAN_AGE.contains(&app);
    let (mut changed, mut expected, mut unharmed) = (Vec::new(), fingerprint.to_owned(), true);
    for at in 0..total {
        for change in changes_before(at, total).filter(is_possible) {
            expected = server.change(change)?;
            changed.push(change.to_owned());
        }
        let (result, time) = product.replay(at + 1)?;
        unharmed &= server.fingerprint()? == expected;
        let replay = Replay::of(&result, time, changed.clone());
        let verdict = if replay.green { "green" } else { "red" };
        eprintln!("{app}: replay {} of {total} is {verdict}", at + 1);
        record(&result, replay)?;
    }
    Ok(unharmed)
}

/// The changes are spread over the second half of the replays, and none is left out.
fn changes_before(replay: usize, total: usize) -> impl Iterator<Item = &'static str> {
    let later = total / 2;
    let is_due = move |at: usize| total - later + at * later / CHANGES.len() == replay;
    CHANGES.into_iter().enumerate().filter(move |(at, _)| is_due(*at)).map(|(_, change)| change)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(total: usize) -> Vec<String> {
        (0..total).map(|at| changes_before(at, total).collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn the_data_changes_in_the_second_half() {
        assert_eq!(schedule(10), ["", "", "", "", "", "add", "rename", "delete", "age", ""]);
    }

    #[test]
    fn few_replays_still_see_every_change() {
        assert_eq!(schedule(1), [""]);
        assert_eq!(schedule(2), ["", "add rename delete age"]);
        assert_eq!(schedule(5), ["", "", "", "add rename", "delete age"]);
    }
}
