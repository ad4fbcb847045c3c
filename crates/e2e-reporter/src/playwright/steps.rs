//! Steps and assertions on a page, as Playwright calls.

use e2e_config::{Assertion, DialogAnswer, Step, StorageArea, Target};
use serde_json::json;

use super::code::{Block, indented, member, quoted, text, value, wrapped};
use super::locators::{locator, nth};
use super::{Writer, lists};

impl Writer<'_> {
    pub(super) fn steps(&mut self, steps: &[Step], block: &mut Block) {
        steps.iter().for_each(|step| self.step(step, block));
    }

    fn step(&mut self, step: &Step, block: &mut Block) {
        let it = step.target().map(locator).unwrap_or_default();
        let line = match step {
            Step::Click { dialog: Some(DialogAnswer::Dismiss), .. } => {
                format!("await site.answering(false, () => {it}.click());")
            }
            Step::Click { prompt_text: Some(words), .. } => {
                format!("await site.answering({}, () => {it}.click());", text(words))
            }
            Step::Click { .. } => format!("await {it}.click();"),
            Step::DoubleClick { .. } => format!("await {it}.dblclick();"),
            Step::RightClick { .. } => format!("await site.gestures.rightClick({it});"),
            Step::Drag { to, .. } => format!("await site.gestures.drag({it}, {});", locator(to)),
            Step::Scroll { .. } => format!("await site.gestures.scroll({it});"),
            Step::Type { value, .. } => format!("await site.gestures.type({it}, {});", text(value)),
            Step::Back { .. } => "await page.goBack();".to_owned(),
            Step::Mock { url, method, status, json, body, .. } => {
                let mut answer =
                    json!({ "url": url, "method": method, "status": status, "body": body });
                answer
                    .as_object_mut()
                    .into_iter()
                    .for_each(|all| all.retain(|_, it| !it.is_null()));
                json.iter().for_each(|json| answer["json"] = json.clone());
                format!("await site.mock({});", value(&answer))
            }
            Step::Fill { value, .. } => format!("await {it}.fill({});", text(value)),
            Step::Select { value, .. } => format!("await site.choose({it}, {});", text(value)),
            Step::Check { .. } => format!("await {it}.check();"),
            Step::Uncheck { .. } => format!("await {it}.uncheck();"),
            Step::Hover { .. } => format!("await {it}.hover();"),
            Step::Press { target, key, .. } => {
                let key = if key == "Esc" {
                    "Escape".to_owned()
                } else {
                    key.replace("Ctrl+", "Control+").replace("Cmd+", "Meta+")
                };
                format!(
                    "await {}.press({});",
                    if target.is_some() { &it } else { "page.keyboard" },
                    text(&key)
                )
            }
            Step::Upload { files, .. } => {
                self.export.uploads.extend(files.iter().cloned());
                // File fields are usually hidden behind a button.
                let it = it.replace(".filter({ visible: true })", "");
                format!(
                    "await site.upload({it}, [{}]);",
                    files.iter().map(|file| text(file)).collect::<Vec<_>>().join(", ")
                )
            }
            Step::UploadSample { name, .. } => {
                let it = it.replace(".filter({ visible: true })", "");
                format!("await site.uploadSample({it}, {});", text(name))
            }
            Step::Reload { .. } => "await page.reload();".to_owned(),
            Step::Settle { .. } => "await site.settled();".to_owned(),
            Step::Goto { path, .. } => format!("await site.open({});", text(path)),
            Step::Expect { assertions, .. } => {
                return self::assertions(assertions, block);
            }
            Step::Capture { name, target, attribute, regex, .. } => {
                let attribute =
                    attribute.as_ref().map(|name| format!(", {}", text(name))).unwrap_or_default();
                let whole = if target.is_some() {
                    format!("await site.read({it}{attribute})")
                } else {
                    "await site.address()".to_owned()
                };
                let kept = regex.as_ref().map_or(whole.clone(), |regex| {
                    format!("partOf({}, {whole})", wrapped(regex, Some("escaped")))
                });
                format!("{} = {kept};", member("vars", name))
            }
            Step::SetCookie { name, value, .. } => {
                format!("await site.setCookie({}, {});", text(name), text(value))
            }
            Step::SetStorage { key, value, area, .. } => {
                let storage = if *area == Some(StorageArea::Session) {
                    "sessionStorage"
                } else {
                    "localStorage"
                };
                format!(
                    "await page.evaluate(([key, value]) => {storage}.setItem(key, value), [{}, {}]);",
                    text(key),
                    text(value)
                )
            }
            Step::Request(request) => return self.request(request, block),
            Step::Script { name, params, capture, .. } => {
                return self.script(name, params, capture, block);
            }
            Step::Act { instruction, params, .. } => {
                block.acts += 1;
                let Some(recorded) = self.recordings.get(&(block.name.clone(), block.acts)) else {
                    return block.gaps.push(format!("the step {instruction:?} has no recording. Run the test once with a model, and export again"));
                };
                let mut inner = Block { answers: block.answers, ..Block::named(&block.name) };
                for (name, param) in params {
                    inner.line(format!(
                        "Object.assign(vars, spellings({}, {}));",
                        quoted(name),
                        text(&param.template())
                    ));
                }
                for (step, is_optional) in recorded {
                    match step.target().filter(|_| *is_optional) {
                        Some(notice) => {
                            inner.line(format!("await site.closeIfShown({});", locator(notice)))
                        }
                        None => self.step(step, &mut inner),
                    }
                    inner.lines.extend(step.kind().map(|_| "await site.settled();".to_owned()));
                }
                block.gaps.extend(inner.gaps);
                format!(
                    "await test.step({}, async () => {{\n{}}});",
                    quoted(instruction),
                    indented(&inner.lines.join("\n"))
                )
            }
            _ => match lists::capture(step) {
                Some(line) => line,
                None => return block.gaps.push(format!("the step {step}")),
            },
        };
        block.line(line);
    }
}

pub(super) fn assertions(group: &[Assertion], block: &mut Block) {
    let names_a_login = |each: &Assertion| matches!(each, Assertion::UrlContains { value, .. } if value.contains("login") || value.contains("sign"));
    let url_test = if group.iter().any(names_a_login) { "mentioning" } else { "containing" };
    group.iter().for_each(|each| assertion(each, url_test, block));
}

/// `url_test` is the method of `site` that judges `url_contains`.
fn assertion(assertion: &Assertion, url_test: &str, block: &mut Block) {
    let showing = |words: &str| locator(&Target::text(words));
    let mut lines = Vec::new();
    let mut expect =
        |subject: &str, check: &str| lines.push(format!("await expect({subject}).{check};"));
    match assertion {
        Assertion::UrlContains { value, .. } => {
            expect("page", &format!("toHaveURL(site.{url_test}({}))", text(value)))
        }
        Assertion::UrlEquals { value, .. } => {
            expect("page", &format!("toHaveURL(site.url({}))", text(value)))
        }
        Assertion::TitleContains { value, .. } => {
            expect("page", &format!("toHaveTitle(part({}))", text(value)))
        }
        Assertion::TitleEquals { value, .. } => {
            expect("page", &format!("toHaveTitle(whole({}))", text(value)))
        }
        Assertion::TextVisible { value, .. } => {
            expect(&(showing(value) + &nth(0)), "toBeVisible()")
        }
        Assertion::TextNotVisible { value, .. } => expect(&showing(value), "toHaveCount(0)"),
        Assertion::ElementVisible { target, .. } => expect(
            &(locator(target) + if target.nth.is_some() { "" } else { ".first()" }),
            "toBeVisible()",
        ),
        Assertion::ElementCount { target, equals, min, max, .. } => {
            let it = locator(target);
            equals.iter().for_each(|count| expect(&it, &format!("toHaveCount({count})")));
            min.and_then(|least| least.checked_sub(1))
                .iter()
                .for_each(|last| expect(&(it.clone() + &nth(*last)), "toBeAttached()"));
            max.iter().for_each(|most| expect(&(it.clone() + &nth(*most)), "not.toBeAttached()"));
        }
        Assertion::ElementValue { target, value, .. } => lines.push(format!(
            "await expect.poll(() => site.valuesOf({})).toContain({});",
            locator(target),
            text(value)
        )),
        Assertion::ElementState { target, checked, enabled, expanded, selected, .. } => {
            let it = locator(target);
            checked.iter().for_each(|is| {
                expect(&it, if *is { "toBeChecked()" } else { "not.toBeChecked()" })
            });
            enabled
                .iter()
                .for_each(|is| expect(&it, if *is { "toBeEnabled()" } else { "toBeDisabled()" }));
            for (state, is) in [("expanded", expanded), ("selected", selected)] {
                lines.extend(is.map(|is| {
                    format!("await expect.poll(() => site.stateOf({it}, \"{state}\")).toBe({is});")
                }));
            }
        }
        Assertion::PageStatus { value, .. } => {
            lines.push(format!("await site.expectStatus({value});"))
        }
        _ => match lists::check(assertion) {
            Some(line) => lines.push(line),
            None => return block.gaps.push(format!("the assertion {assertion}")),
        },
    }
    e2e_assert::needs_settled_page(assertion)
        .then(|| "await site.settled();".to_owned())
        .into_iter()
        .chain(lines)
        .for_each(|line| block.line(line));
}
