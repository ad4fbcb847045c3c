use e2e_reporter::{duration, summary_text};

use crate::samples::{down, green, red};

#[test]
fn a_red_summary_explains_each_failure_and_names_flaky_tests() {
    insta::assert_snapshot!(summary_text(&red()));
}

#[test]
fn a_summary_without_failures_is_one_line() {
    assert_eq!(summary_text(&green(3)), "Passed: 3 passed in 14.2 s (shop-example-com)\n");
    assert_eq!(summary_text(&down()), "Could not finish: 2 skipped in 14.2 s (shop-example-com)\n");
}

#[test]
fn a_flood_of_failures_is_cut_short() {
    let text = summary_text(&red().with_tests(vec![red().tests.swap_remove(1); 25]));
    assert_eq!(text.matches("FAILED").count(), 20);
    assert!(text.contains("and 5 more failed"));
}

#[test]
fn durations_take_the_unit_that_suits_them() {
    let shown = [999, 1_000, 59_999, 125_000].map(duration);
    assert_eq!(shown, ["999 ms", "1.0 s", "59.9 s", "2 min 5 s"]);
}
