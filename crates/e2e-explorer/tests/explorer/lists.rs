//! The tests of lists: green whatever the records are, and red with a reason when a list stops working.

use e2e_testbed::lists::{CITIES, router};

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
