//! Keeps out of a test the values that a page shows only at times, such as the name in a record
//! chooser that asks for it in a race with its form.

use e2e_config::{Assertion, Interaction, Step, TextMatch};

/// The caption beside which a comparison looks, on a record's page or in its form.
pub(super) fn caption_of(assertion: &Assertion) -> Option<&TextMatch> {
    let (Assertion::ElementCount { target, .. } | Assertion::ElementValue { target, .. }) =
        assertion
    else {
        return None;
    };
    std::iter::successors(Some(target), |it| it.within.as_deref()).find_map(|it| it.cell.as_ref())
}

/// Takes out each comparison beside a caption, unless nothing else is checked at that moment.
/// The cell in the record's row is still compared.
pub(super) fn drop_beside(caption: &TextMatch, test: &mut Interaction, comparisons: &[Assertion]) {
    let is_beside = |it: &Assertion| comparisons.contains(it) && caption_of(it) == Some(caption);
    for step in &mut test.steps {
        if let Step::Expect { assertions, .. } = step
            && !assertions.iter().all(is_beside)
        {
            assertions.retain(|it| !is_beside(it));
        }
    }
}

#[cfg(test)]
mod tests {
    use e2e_config::Target;

    use super::*;

    #[test]
    fn a_box_that_shows_its_value_only_at_times_is_compared_neither_in_forms_nor_on_pages() {
        let beside = |caption: &str| Target::css("div").with_cell(Some(caption.into()));
        let all = [
            Assertion::element_value(Target::css("b").inside(beside("Owner")), "Ada"),
            Assertion::element_count(beside("Owner"), 1..),
            Assertion::element_count(beside("City"), 1..),
            Assertion::element_count(beside("Team"), 1..),
        ];
        let mut test = Interaction::new("t", vec![Step::expect(all.to_vec())]);
        drop_beside(&"Owner".into(), &mut test, &all);
        assert_eq!(test.steps, [Step::expect(all[2..].to_vec())]);
    }
}
