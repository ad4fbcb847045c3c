//! A target as a Playwright locator.

use e2e_config::{Target, TextMatch};

use super::code::{quoted, text, wrapped};

/// `plain` is the function of `support/words.ts` that compares a plain text.
fn matcher(wanted: &TextMatch, plain: &str) -> String {
    match wanted {
        TextMatch::Plain(words) => format!("{plain}({})", text(words)),
        TextMatch::Contains(words) => format!("part({})", text(words)),
        TextMatch::Regex(regex) => format!("pattern({})", wrapped(regex, Some("escaped"))),
    }
}

pub(super) fn locator(target: &Target) -> String {
    let mut finders = Vec::new();
    let name = target.name.as_ref().map(|name| matcher(name, "whole"));
    match (&target.role, &name) {
        (Some(role), Some(name)) => finders.push(format!(
            "getByRole({}, {{ name: {name} }})",
            quoted(&role.replace("image", "img"))
        )),
        (Some(role), None) => {
            finders.push(format!("getByRole({})", quoted(&role.replace("image", "img"))))
        }
        _ => {}
    }
    finders.extend(target.test_id.iter().map(|id| match id {
        TextMatch::Plain(id) => format!("locator(testId({}))", text(id)),
        other => format!("getByTestId({})", matcher(other, "whole")),
    }));
    finders.extend(
        target.label.iter().map(|label| format!("getByLabel({})", matcher(label, "whole"))),
    );
    finders.extend(
        target
            .placeholder
            .iter()
            .map(|words| format!("getByPlaceholder({})", matcher(words, "whole"))),
    );
    finders.extend(target.css.iter().map(|css| format!("locator({})", text(css))));
    finders.extend(
        target.href.iter().map(|href| format!("locator({})", text(&format!("href={href}")))),
    );
    // With no role, a name is the element's text or its label.
    let nameless = name.filter(|_| target.role.is_none());
    finders.extend(nameless.map(|name| format!("getByText({name}).or(page.getByLabel({name}))")));
    let mut words = target.text.as_ref().map(|words| matcher(words, "part"));
    finders
        .extend(words.take_if(|_| finders.is_empty()).map(|words| format!("getByText({words})")));

    let scope = target.within.as_deref().map_or("page".to_owned(), locator);
    let mut code = format!("{scope}.{}", finders.first().cloned().unwrap_or_default());
    finders.iter().skip(1).for_each(|finder| code += &format!(".and(page.{finder})"));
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
