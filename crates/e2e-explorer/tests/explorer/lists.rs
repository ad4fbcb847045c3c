//! The tests of lists: green whatever the records are, and red with a reason when a list stops working.

use e2e_testbed::lists::{CITIES, router};
use e2e_testbed::pages;

use crate::bench::{explore, failures, serve};

#[tokio::test]
async fn lists_are_tested_by_what_they_do_and_not_by_todays_records() {
    let explored = explore(&serve(router(&CITIES, false)).await).await;
    let tests = explored.site.pages.iter().flat_map(|page| &page.interactions);
    let written = tests.map(|test| {
        let steps = test.steps.iter().map(ToString::to_string);
        let checks = test.assertions.iter().map(|assertion| format!("expect {assertion}"));
        format!("{}\n  {}\n", test.id, Vec::from_iter(steps.chain(checks)).join("\n  "))
    });
    let written: String = written.collect();
    assert!(CITIES.iter().all(|city| !written.contains(city)), "{written}");
    insta::assert_snapshot!("written", written);
    let gaps = explored.exploration.not_read.iter();
    let gaps = gaps.map(|it| format!("{} {}", it.page, it.message.split(':').next().unwrap()));
    assert_eq!(
        Vec::from_iter(gaps),
        [
            "notes search",
            "notes view",
            "notes paging",
            "news search",
            "news filter",
            "news sort",
            "news paging",
            "news export"
        ]
    );

    let others = ["北京", "de Haan", "Zug 9", "Zug 10", "Évora", "A&B (old)", "Ulm", "Zug", "上海"];
    let changed = serve(router(&others, false)).await;
    let site = explored.site.with_base_url(changed.url(""));
    assert_eq!(failures(&site, None).await, [""; 0]);

    let broken = serve(router(&CITIES, true)).await;
    let site = site.with_base_url(broken.url("")).with_timeout_ms(Some(1500));
    insta::assert_snapshot!("broken", failures(&site, None).await.join("\n"));
}

#[tokio::test]
async fn neither_a_count_in_a_card_nor_a_passage_of_a_feed_is_relied_on() {
    let card = |(at, name)| {
        format!(
            "<li><h3>{name}</h3><p>A label of the shop</p><a href=/issues?label={at}>3 open issues</a>"
        )
    };
    let cards = String::from_iter(CITIES.iter().take(4).enumerate().map(card));
    let labels = format!(
        "<nav><a href=/activity>Activity</a></nav><main><h1>Labels</h1><input type=search aria-label=Search><ul>{cards}</ul></main>"
    );
    let site = pages(&[
        ("/", &labels),
        ("/issues", &format!("<h1>Issues</h1><p>{}", CITIES.join(" "))),
        ("/activity", "<h1>Shop</h1><div><span class=label>Published</span></div>"),
    ]);
    let site = explore(&serve(site).await).await.site;
    let ids = site.test_ids().join(" ");
    assert!(ids.contains("activity") && !ids.contains("open-record"), "{ids}");
    assert!(!serde_json::json!(site).to_string().contains("Published"));
}

#[tokio::test]
async fn cards_are_filtered_by_tags_only_if_the_filter_offers_all_their_badges() {
    let page = |heading, other_class| {
        let cards = CITIES.iter().take(6).enumerate().map(|(at, name)| {
            let tag = ["north", "south"][at % 2];
            format!(
                "<li><h3><a href=/places/{at}>{name}</a></h3><span class=tag>{tag}</span> <span class={other_class}>Urgent</span>"
            )
        });
        format!(
            "<nav><a href=/>Trips</a> <a href=/tours>Tours</a></nav><main><h1>{heading}</h1><select aria-label=Tags onchange=\"for (const it of
              document.querySelectorAll('li')) it.hidden = !it.textContent.includes(value)\"><option value=''>All<option>north<option>south</select>
             <ul class={heading}>{}</ul></main>",
            String::from_iter(cards)
        )
    };
    let site = pages(&[("/", &page("Trips", "status-badge")), ("/tours", &page("Tours", "badge"))]);
    let mut ids = explore(&serve(site).await).await.site.test_ids();
    ids.retain(|id| id.contains("filter"));
    assert_eq!(ids, ["home/filter-tags"]);
}
