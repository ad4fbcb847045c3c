use e2e_config::{Assertion, SortOrder, Target, ValueKind};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Verdict;

fn cell(text: &str) -> Cell {
    Cell { text: text.to_owned(), parts: vec![text.to_owned()], ..Cell::default() }
}

/// A list with the columns A, B and so on. Cells are separated by `|`.
fn list<T: AsRef<str>>(rows: &[T]) -> List {
    let mut rows = Vec::from_iter(rows.iter().map(|row| {
        let cells: Vec<_> = row.as_ref().split('|').map(cell).collect();
        Row {
            text: row.as_ref().replace('|', " "),
            title: cells[0].clone(),
            cells,
            ..Row::default()
        }
    }));
    let firsts: Vec<_> = rows.iter().map(|row| row.title.text.clone()).collect();
    for row in &mut rows {
        row.cells[0].rank = firsts.iter().filter(|text| **text < row.title.text).count();
    }
    List { columns: ["A", "B", "C"].map(str::to_owned).to_vec(), rows }
}

/// What was seen instead, or "holds".
fn judged(assertion: &Assertion, before: &[&str], now: &[&str]) -> String {
    let before = list(before);
    let sample = before.sample(Some("A"), Take::Rare, None).unwrap_or_default();
    let captured = CapturedList { rows: Target::default(), list: before, sample };
    match judge_list(assertion, &list(now), &RecordText::default(), Some(&captured)) {
        Verdict::Holds => "holds".to_owned(),
        Verdict::Fails { seen } => seen,
    }
}

#[test]
fn a_search_must_keep_its_row_and_lose_others_but_may_find_more() {
    let search = |now| judged(&Assertion::list_searched("Oslo"), &["Lima", "Oslo", "Bern"], now);
    assert_eq!(search(&["Oslo"]), "holds");
    assert_eq!(search(&["Oslo", "Lima"]), "holds");
    assert_eq!(search(&["Oslo 1", "Oslo 2", "Oslo 3"]), "holds");
    assert_eq!(search(&["Lima", "Oslo", "Bern"]), "2 of the 2 rows without it are still listed");
    assert_eq!(search(&["Rome"]), "the row with \"Oslo\" is not in the result");
    assert_eq!(search(&[]), "it found nothing");
}

#[test]
fn a_filter_compares_whole_values_and_may_be_empty_only_if_no_row_had_the_value() {
    let (filter, both) =
        (Assertion::list_filtered(None, "B", "Active"), ["a|Active", "b|Inactive"]);
    assert_eq!(judged(&filter, &both, &["a|Active", "c|New, active"]), "holds");
    assert_eq!(judged(&filter, &both, &both), "1 of its 2 rows have another, such as \"Inactive\"");
    assert_eq!(judged(&filter, &both, &[]), "the list has no rows");
    assert_eq!(judged(&filter, &["b|Inactive"], &[]), "holds");
}

#[test]
fn a_page_repeats_the_first_whatever_its_row_numbers_and_ages_say() {
    let page =
        |overlap, now| judged(&Assertion::list_paged(overlap), &["1|a|1 second ago", "2|b|"], now);
    assert_eq!(page(0, &["3|a|2 seconds ago", "4|b|"]), "page 2 repeats page 1");
    assert_eq!(page(0, &["3|b|", "4|c|"]), "page 2 repeats 1 of the rows of page 1, such as \"3\"");
    assert_eq!(page(1, &["3|b|", "4|c|"]), "holds");
    assert_eq!(page(0, &[]), "page 2 is empty");
    assert_eq!(judged(&Assertion::list_paged(0), &["1|ok", "2|ok"], &["3|ok", "4|ok"]), "holds");
}

#[test]
fn columns_are_sorted_as_what_they_hold() {
    let sorted = Assertion::list_sorted(None, Some("A".to_owned()), SortOrder::Ascending);
    let in_order: [&[&str]; 6] = [
        &["-", "$9.50", "$10.00", "$1,200.00"],
        &["Dec. 31, 2023", "Jan. 2, 2024, 9 a.m.", "Jan. 2, 2024, 1 p.m.", "3 days ago"],
        &["30/01/2024", "01/02/2024", "Never"],
        &["Zoe", "adam"],
        &["adam", "Zoe"],
        &["Item 9", "Item 10"],
    ];
    in_order.iter().for_each(|rows| assert_eq!(judged(&sorted, &[], rows), "holds", "{rows:?}"));
    assert_eq!(judged(&sorted, &[], &["10", "200", "9"]), "\"200\" comes before \"9\"");
    assert_ne!(judged(&sorted, &[], &["March 5, 2024", "Jan. 2, 2024"]), "holds");
    let as_codes = sorted.clone().sorted_as_text();
    assert_eq!(judged(&as_codes, &[], &["10", "200", "9"]), "holds");
    assert_eq!(judged(&sorted, &[], &["a", "c", "b"]), "\"c\" comes before \"b\"");
}

#[test]
fn a_column_keeps_its_sort_of_value_though_a_few_records_do_not() {
    let kinds = [("A", ValueKind::Text), ("B", ValueKind::Text), ("C", ValueKind::Date)];
    let columns =
        Assertion::list_columns(None, kinds.map(|(name, it)| (name.to_owned(), it)).into());
    let check = |now: [&str; 3]| judged(&columns, &[], &now);
    assert_eq!(check(["a|x|last month", "2048|-|Nov 29", "c||2 hours ago"]), "holds");
    assert_eq!(check(["li|li|today", "li|li|today", "li|li|Never"]), "holds");
    assert_eq!(check(["a|x|", "b|y|-", "c|z|"]), "the column \"C\" is blank");
    assert_eq!(check(["a|x|17", "b|y|18", "c|z|19"]), "the column \"C\" shows \"17\"");
    assert_eq!(
        check(["a|a|today", "b|b|today", "c|c|today"]),
        "\"A\" and \"B\" show the same values"
    );
}

#[test]
fn a_record_shows_a_value_under_its_caption_in_any_spelling() {
    let labelled = [("Price", "1200.5"), ("Stock", "7"), ("Day", "2024-03-05")];
    let labelled =
        labelled.map(|(label, value)| Labelled { label: label.into(), value: value.into() });
    let record =
        RecordText { text: "Order 12, a long remark".to_owned(), labelled: labelled.into() };
    let shows = |column, text| record.shows(Some(column), &cell(text));
    assert!(shows("Price", "$1,200.50") && shows("Day", "March 5, 2024"));
    assert!(shows("Name", "order 12") && shows("Note", "a long rem…"));
    assert!(
        !shows("Price", "7")
            && !shows("Day", "March 6, 2024")
            && !shows("Name", "Order 1")
            && !shows("Note", "mark")
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, ..Config::default() })]

    #[test]
    fn a_search_that_works_passes_with_any_records_and_any_take(
        names in prop::collection::vec("[a-cA-C中文0-9.,-]{1,4}( [a-c]{1,3})?", 1..12),
        take in prop::sample::select(vec![Take::Rare, Take::Part, Take::PartInOtherCase]),
    ) {
        let before = list(&names[..names.len().min(6)]);
        let Ok(sample) = before.sample(Some("A"), take, None) else { return Ok(()) };
        let wanted = sample.value.to_lowercase();
        let found = names.iter().rev().filter(|name| name.to_lowercase().contains(&wanted));
        let now = list(&Vec::from_iter(found.take(6)));
        let assertion = Assertion::list_searched(sample.value.clone());
        let captured = CapturedList { rows: Target::default(), list: before, sample };
        let verdict = judge_list(&assertion, &now, &RecordText::default(), Some(&captured));
        prop_assert_eq!(verdict, Verdict::Holds);
    }
}
