use e2e_reporter::junit;

use crate::samples::{down, red};

#[test]
fn failures_errors_flaky_and_skipped_tests_are_told_apart() {
    insta::assert_snapshot!(junit(&red()).unwrap());
}

#[test]
fn a_run_that_could_not_start_is_an_error_although_every_test_is_skipped() {
    insta::assert_snapshot!(junit(&down()).unwrap());
}
