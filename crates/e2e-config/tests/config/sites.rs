//! Sample sites and generators of sites.

use e2e_config::{Assertion, Interaction, KnownIssue, Page, SafeRequest, SiteConfig, Step, Target};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

pub(crate) const SHOP: &str = include_str!("shop.json");

pub(crate) fn parse(text: &str) -> SiteConfig {
    SiteConfig::parse(text, "site.json").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A one-line site file with these keys after the first three.
pub(crate) fn file_with(keys: &str) -> String {
    format!(r#"{{"version": 1, "id": "s", "baseUrl": "http://s.test", {keys}}}"#)
}

pub(crate) fn seeded() -> Config {
    Config {
        cases: 256,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Few values, so that two sites often share some.
fn text() -> impl Strategy<Value = String> {
    select(vec!["a", "订单 // \"x\", ]", "/* \\ \n\u{1}😀"]).prop_map(str::to_owned)
}

fn assertions() -> impl Strategy<Value = Vec<Assertion>> {
    let visible = |text: String| Assertion::element_visible(Target::text(text));
    vec(prop_oneof![text().prop_map(Assertion::text_visible), text().prop_map(visible)], 0..3)
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let expect =
        assertions().prop_filter("not empty", |all| !all.is_empty()).prop_map(Step::expect);
    vec(prop_oneof![text().prop_map(Step::goto), expect], 0..2)
}

fn issues() -> impl Strategy<Value = Vec<KnownIssue>> {
    let issue =
        |(message, reason)| KnownIssue::default().with_message(Some(message)).with_reason(reason);
    vec((text(), option::of(text())).prop_map(issue), 0..2)
}

fn with_ids<T: std::fmt::Debug>(
    item: impl Strategy<Value = T>,
    id_of: fn(&mut T) -> &mut String,
) -> impl Strategy<Value = Vec<T>> {
    (subsequence(vec!["a", "b", "订单"], 0..=3).prop_shuffle(), vec(item, 3)).prop_map(
        move |(ids, mut items)| {
            items.truncate(ids.len());
            items.iter_mut().zip(ids).for_each(|(item, id)| id.clone_into(id_of(item)));
            items
        },
    )
}

fn page() -> impl Strategy<Value = Page> {
    let test = || (option::weighted(0.3, text()), any::<bool>(), steps(), assertions(), issues());
    let interaction = test().prop_map(|(skip, read_only, steps, assertions, known_issues)| {
        Interaction::default()
            .with_skip(skip)
            .with_read_only(read_only)
            .with_steps(steps)
            .with_assertions(assertions)
            .with_known_issues(known_issues)
    });
    (test(), with_ids(interaction, |it| &mut it.id)).prop_map(
        |((skip, read_only, open, assertions, known_issues), interactions)| {
            Page::default()
                .with_path("/".into())
                .with_skip(skip)
                .with_read_only(read_only)
                .with_open(open)
                .with_assertions(assertions)
                .with_known_issues(known_issues)
                .with_interactions(interactions)
        },
    )
}

pub(crate) fn site() -> impl Strategy<Value = SiteConfig> {
    let origin = select(vec!["http://a.test", "http://b.test"]).prop_map(str::to_owned);
    let settings = (
        option::of(text()),
        option::of(1..3_u64),
        btree_map(text(), origin, 0..3),
        vec(text(), 0..3),
    );
    (settings, issues(), with_ids(page(), |page| &mut page.id)).prop_map(
        |((schema, timeout_ms, origins, patterns), known_issues, pages)| {
            let request = |name: &String| {
                SafeRequest::new("POST".into(), "/list".into()).with_origin(Some(name.clone()))
            };
            SiteConfig::default()
                .with_schema(schema)
                .with_version(1)
                .with_id("s".into())
                .with_base_url("http://s.test".into())
                .with_safe_requests(origins.keys().map(request).collect())
                .with_origins(origins)
                .with_timeout_ms(timeout_ms)
                .with_background_requests(patterns.into_iter().map(Into::into).collect())
                .with_known_issues(known_issues)
                .with_pages(pages)
        },
    )
}
