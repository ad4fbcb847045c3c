//! `request` and `script` steps, and the scripts themselves.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use e2e_config::{Check, Request, Step};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::Writer;
use super::code::{Block, imports, indented, member, quoted, text, value, wrapped};

/// The JSONPaths that `support/api.ts` reads: names, indexes, wildcards, and filters with one `==`.
static SIMPLE_PATH: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^\$(\.(\w+|\*)|\[(-?\d+|\*|'[^'\\]*'|"[^"\\]*"|\?\(? ?@(\.\w+)* ?== ?('[^'\\]*'|"[^"\\]*"|[\w.-]+) ?\)?)\])*$"#).ok()
});

fn json_path(path: &str, block: &mut Block) -> String {
    let sample = e2e_config::expand(path, &mut |_| Some("1".to_owned())).unwrap_or_default();
    if !SIMPLE_PATH.as_ref().is_some_and(|simple| simple.is_match(&sample)) {
        block.gaps.push(format!("the JSONPath {path}"));
    }
    text(path)
}

impl Writer<'_> {
    pub(super) fn needs_a_page(&self, steps: &[Step]) -> bool {
        steps.iter().any(|step| match step {
            Step::Request(request) => request.login,
            Step::Script { name, .. } => {
                self.scripts.get(name).is_some_and(|script| self.needs_a_page(&script.steps))
            }
            _ => true,
        })
    }

    pub(super) fn request(&mut self, request: &Request, block: &mut Block) {
        self.export.uploads.extend(request.files());
        let Request { origin, query, headers, json, form, multipart, body, login, .. } = request;
        let lacking = [
            ("xml", request.xml.is_some()),
            ("binary", request.binary.is_some()),
            ("styles", !request.styles.is_empty()),
            ("anyRecord", request.any_record),
            ("unlessEmpty", request.unless_empty),
            ("schema", request.assertions.iter().any(|check| check.schema.is_some())),
        ];
        if let Some((key, _)) = lacking.iter().find(|(_, is_used)| *is_used) {
            return block.gaps.push(format!("a request's {key:?}"));
        }
        let mut options = json!({ "origin": origin, "query": query, "headers": headers, "form": form, "multipart": multipart, "body": body, "login": login });
        options.as_object_mut().into_iter().for_each(|all| {
            all.retain(|_, given| !given.is_null() && *given != false && *given != json!({}))
        });
        json.iter().for_each(|body| options["json"] = body.clone());
        let code = self.site.api_success.as_ref().map(|rule| &rule.path);
        if request.assertions.iter().any(|check| {
            check.status >= Some(300) || (code.is_some() && check.json.as_ref() == code)
        }) {
            options["mayFail"] = true.into();
        }
        if let Some(check) = request.access_check() {
            options["access"] = json!(check.clone().with_about(None));
        }
        let checks: Vec<_> = request.assertions.iter().filter(|it| it.refused.is_none()).collect();
        let is_whole = request.path.starts_with("${")
            && request.path.find('}') == Some(request.path.len() - 1);
        let options =
            if options == json!({}) { String::new() } else { format!(", {}", value(&options)) };
        let call = format!(
            "await api.send({}, {}{options});",
            quoted(&request.method()),
            wrapped(&request.path, (!is_whole).then_some("inPath"))
        );
        if request.capture.is_empty() && checks.is_empty() {
            return block.line(call);
        }
        block.answers += 1;
        let answer = if block.answers == 1 {
            "answer".to_owned()
        } else {
            format!("answer{}", block.answers)
        };
        let mut lines = vec![format!("const {answer} = {call}")];
        for (name, capture) in &request.capture {
            let capture = capture.conversion();
            let whole = match (&capture.json, &capture.header) {
                (Some(path), _) => format!("{answer}.take({})", json_path(path, block)),
                (_, Some(header)) => format!("{answer}.takeHeader({})", quoted(header)),
                _ => format!("{answer}.text"),
            };
            let part = capture.regex.iter().fold(whole, |whole, regex| {
                format!("partOf({}, {whole})", wrapped(regex, Some("escaped")))
            });
            let cast = capture.cast.iter().fold(part, |part, cast| {
                if *cast == e2e_config::Cast::Number {
                    format!("api.number({part})")
                } else {
                    format!("String({part})")
                }
            });
            lines.push(format!("{} = {cast};", member("vars", name)));
        }
        lines.extend(checks.iter().map(|check| checked(check, &answer, block)).collect::<Vec<_>>());
        let Some(poll) = request.poll else {
            return lines.into_iter().for_each(|line| block.line(line));
        };
        let timeout = poll.timeout_ms.map_or(self.site.timeout().as_millis(), u128::from);
        let interval = poll.interval();
        block.line(format!("await expect(async () => {{\n{}}}).toPass({{ timeout: {timeout}, intervals: [{interval}] }});", indented(&lines.join("\n"))));
    }

    pub(super) fn script(
        &mut self,
        name: &str,
        params: &Map<String, Value>,
        capture: &BTreeMap<String, String>,
        block: &mut Block,
    ) {
        let Some(script) = self.scripts.get(name) else {
            return block.gaps.push(format!("the script {name:?} is missing or broken"));
        };
        let mut inner = Block::default();
        self.steps(&script.steps, &mut inner);
        block.gaps.extend(inner.gaps);
        let params = if params.is_empty() {
            String::new()
        } else {
            format!(", {}", value(&params.clone().into()))
        };
        let site = if self.needs_a_page(&script.steps) { ", site" } else { "" };
        let call = format!("await {}(api{site}{params})", member("scripts", name));
        if capture.is_empty() {
            return block.line(format!("Object.assign(vars, {call});"));
        }
        block.answers += 1;
        block.line(format!("const outputs{} = {call};", block.answers));
        let outputs = format!("outputs{}", block.answers);
        capture.iter().for_each(|(variable, output)| {
            block.line(format!("{} = {};", member("vars", variable), member(&outputs, output)))
        });
    }

    pub(super) fn script_files(&mut self) {
        let mut functions = String::new();
        for (name, script) in self.scripts {
            let mut block = Block::default();
            let defaults: Map<_, _> = script
                .params
                .iter()
                .filter_map(|(name, param)| Some((name.clone(), param.default.clone()?)))
                .collect();
            let has_a_page = self.needs_a_page(&script.steps);
            block.lines.extend(has_a_page.then(|| "const page = site.page;".to_owned()));
            block.line("const [random, auth] = [newRandom(), api.auth];".to_owned());
            block.line(format!(
                "const vars: Vars = {{ ...{}, ...params }};",
                value(&defaults.into())
            ));
            self.steps(&script.steps, &mut block);
            let outputs: Vec<_> = script
                .outputs
                .iter()
                .map(|name| format!("{}: {}", quoted(name), member("vars", name)))
                .collect();
            block.line(if outputs.is_empty() {
                "return vars;".to_owned()
            } else {
                format!("return {{ {} }};", outputs.join(", "))
            });
            functions += &format!(
                "async {}(api: Api, {}params: Vars = {{}}): Promise<Vars> {{\n{}}},\n",
                quoted(name),
                if has_a_page { "site: Site, " } else { "" },
                indented(&block.lines.join("\n"))
            );
        }
        if !functions.is_empty() {
            let body = format!("export const scripts = {{\n{}}};\n", indented(&functions));
            self.export.files.insert(
                "support/scripts.ts".to_owned(),
                format!(
                    "import type {{ Api, Vars }} from \"./api\";\nimport type {{ Site }} from \"./site\";\n{}\n{body}",
                    imports(&body, ".")
                ),
            );
        }
    }
}

fn checked(check: &Check, answer: &str, block: &mut Block) -> String {
    let about =
        check.about.as_ref().map(|about| format!(", {}", quoted(about))).unwrap_or_default();
    let subject = match (check.status, &check.header, &check.json) {
        (Some(status), ..) => return format!("expect({answer}.status{about}).toBe({status});"),
        (_, Some(name), _) => format!("{answer}.header({})", quoted(name)),
        (_, _, Some(path)) => format!("{answer}.at({})", json_path(path, block)),
        _ => format!("{{ text: {} }}", text(check.value.as_deref().unwrap_or_default())),
    };
    let mut conditions = value(&json!(
        check
            .clone()
            .with_about(None)
            .with_header(None)
            .with_json(None)
            .with_value(None)
            .with_matches(None)
    ));
    if let Some(regex) = &check.matches {
        conditions = format!("{{ ...{conditions}, matches: {} }}", wrapped(regex, Some("escaped")))
            .replace("...{}, ", "");
    }
    format!("holds({subject}, {conditions}{about});")
}
