//! A target as a Playwright locator.

use e2e_config::{Target, TextMatch};

use super::code::{quoted, text, wrapped};

/// `plain` is the function of `support/words.ts` that compares a plain text.
fn matcher(wanted: &TextMatch, plain: &str) -> String {
    match wanted {
        TextMatch::Plain(words) => format!("{plain}({})", text(words)),
        TextMatch::Contains(words) => format!("part({})", text(words)),
        TextMatch::Regex(regex) => format!("pattern({})", wrapped(regex, Some("escaped"))),
        _ => "/(?!)/".to_owned(),
    }
}

/// Roles whose name is their content, and so may include an icon's.
const NAMED_BY_CONTENT: [&str; 10] = [
    "button",
    "cell",
    "columnheader",
    "heading",
    "link",
    "menuitem",
    "option",
    "rowheader",
    "tab",
    "treeitem",
];

/// Stands for where a finder looks. No text of a site file has it once that is escaped.
const SCOPE: &str = "\0";

pub(super) fn locator(target: &Target) -> String {
    let name = target.name.as_ref().map(|name| matcher(name, "whole"));
    let by_role =
        target.role.iter().map(|role| match (quoted(&role.replace("image", "img")), &name) {
            (own, Some(name)) if NAMED_BY_CONTENT.contains(&role.as_str()) => {
                format!("byRole({SCOPE}, {own}, {name})")
            }
            (own, Some(name)) => format!("{SCOPE}.getByRole({own}, {{ name: {name} }})"),
            (own, None) => format!("{SCOPE}.getByRole({own})"),
        });
    let mut finders = Vec::from_iter(by_role);
    finders.extend(target.test_id.iter().map(|id| match id {
        TextMatch::Plain(id) => format!("{SCOPE}.locator(testId({}))", text(id)),
        other => format!("{SCOPE}.getByTestId({})", matcher(other, "whole")),
    }));
    let whole = |words: &Option<TextMatch>| words.as_ref().map(|words| matcher(words, "whole"));
    finders.extend(whole(&target.label).map(|label| format!("byLabel({SCOPE}, {label})")));
    finders.extend(
        whole(&target.placeholder).map(|words| format!("{SCOPE}.getByPlaceholder({words})")),
    );
    // Our selector may name what is around the scope, as in `#list > li > a`. Playwright's must lie inside it.
    let names_ancestors = target.css.as_ref().is_some_and(|css| css.contains([' ', '>', '+', '~']));
    if names_ancestors && target.within.is_some() && finders.is_empty() {
        finders.push(format!("{SCOPE}.locator(\"*\")"));
    }
    let selectors =
        target.css.clone().into_iter().chain(target.href.iter().map(|href| format!("href={href}")));
    finders.extend(selectors.map(|selector| format!("{SCOPE}.locator({})", text(&selector))));
    // With no role, a name is the element's text or its label.
    let nameless = name.filter(|_| target.role.is_none());
    finders.extend(
        nameless.map(|name| format!("{SCOPE}.getByText({name}).or({SCOPE}.getByLabel({name}))")),
    );
    let mut words = target.text.as_ref().map(|words| matcher(words, "part"));
    let alone = words.take_if(|_| finders.is_empty());
    finders.extend(alone.map(|words| format!("{SCOPE}.getByText({words})")));

    let scope = target.within.as_deref().map_or("page".to_owned(), locator);
    let mut code = finders.first().map(|first| first.replace(SCOPE, &scope)).unwrap_or_default();
    finders
        .iter()
        .skip(1)
        .for_each(|finder| code += &format!(".and({})", finder.replace(SCOPE, "page")));
    let filters = [
        words.map(|words| format!("hasText: {words}")),
        target.not_text.as_ref().map(|words| format!("hasNotText: {}", matcher(words, "part"))),
        target
            .cell
            .as_ref()
            .map(|words| format!("has: page.getByText({})", matcher(words, "whole"))),
        target.role.is_none().then(|| "visible: true".to_owned()),
    ];
    let filters: Vec<_> = filters.into_iter().flatten().collect();
    if !filters.is_empty() {
        code += &format!(".filter({{ {} }})", filters.join(", "));
    }
    code + &target.nth.map(nth).unwrap_or_default()
}

pub(super) fn nth(at: usize) -> String {
    if at == 0 { ".first()".to_owned() } else { format!(".nth({at})") }
}
