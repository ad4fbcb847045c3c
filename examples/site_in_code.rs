//! Builds a site in code, and prints it as a site file:
//! `cargo run -p e2e-examples --bin site-in-code -- https://shop.example.com`

use anyhow::Context;
use e2e_config::{Assertion, Interaction, Page, SiteConfig, Step, Target};

fn main() -> anyhow::Result<()> {
    let base_url = std::env::args().nth(1).context("usage: site-in-code URL")?;
    let search = [
        Step::fill(Target::label("Search"), "Lima"),
        Step::click(Target::role("button").named("Go")),
    ];
    let search = Interaction::new("search", search)
        .with_assertions(vec![Assertion::url_contains("Lima")])
        .with_read_only(true);
    let orders = Page::new("orders", "/orders")
        .with_assertions(vec![Assertion::element_count(Target::role("row"), 2..)])
        .with_interactions(vec![search]);

    let site = SiteConfig::new("shop", base_url).with_pages(vec![orders]);
    site.validate()?;
    println!("{}", serde_json::to_string_pretty(&site)?);
    Ok(())
}
