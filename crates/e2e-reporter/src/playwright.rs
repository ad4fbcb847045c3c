//! A site's tests as a Playwright Test project.

mod calls;
mod code;
mod lists;
mod locators;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use e2e_config::{Assertion, DEFAULT_ACCOUNT, Interaction, Page, Screen, Script, SiteConfig, Step};
use serde_json::json;

use self::code::{Block, literal, quoted, text, value};
use crate::inert_line;

/// The files that are the same for every site.
const FIXED: [(&str, &str); 13] = [
    ("package.json", include_str!("../playwright/package.json")),
    (".gitignore", "node_modules/\n.state/\ntest-results/\nplaywright-report/\n"),
    ("playwright.config.ts", include_str!("../playwright/playwright.config.ts")),
    ("support/api.ts", include_str!("../playwright/support/api.ts")),
    ("support/cells.ts", include_str!("../playwright/support/cells.ts")),
    ("support/downloads.ts", include_str!("../playwright/support/downloads.ts")),
    ("support/fixtures.ts", include_str!("../playwright/support/fixtures.ts")),
    ("support/gestures.ts", include_str!("../playwright/support/gestures.ts")),
    ("support/lists.ts", include_str!("../playwright/support/lists.ts")),
    ("support/locators.ts", include_str!("../playwright/support/locators.ts")),
    ("support/rows.ts", include_str!("../playwright/support/rows.ts")),
    ("support/site.ts", include_str!("../playwright/support/site.ts")),
    ("support/words.ts", include_str!("../playwright/support/words.ts")),
];

/// The steps of an `act` step's recording, each with whether it may be left out.
pub type Recorded = Vec<(Step, bool)>;

/// A project.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Export {
    /// Each file's path and text.
    pub files: BTreeMap<String, String>,
    /// What the project does not do. A test that lacks a step is marked `fixme`.
    pub not_exported: Vec<String>,
    /// The files that its tests upload, which belong in its folder `files`.
    pub uploads: BTreeSet<String>,
}

struct Writer<'a> {
    site: &'a SiteConfig,
    scripts: &'a BTreeMap<String, Script>,
    recordings: &'a BTreeMap<(String, usize), Recorded>,
    export: Export,
}

/// Writes a site's tests. A recording is found by its test's id and its number among that test's `act` steps.
pub fn export(
    site: &SiteConfig,
    scripts: &BTreeMap<String, Script>,
    recordings: &BTreeMap<(String, usize), Recorded>,
) -> Export {
    let mut writer = Writer { site, scripts, recordings, export: Export::default() };
    writer.export.files.extend(FIXED.map(|(name, text)| (name.to_owned(), text.to_owned())));
    writer.settings();
    writer.logins();
    writer.site_hooks();
    writer.script_files();
    for page in site
        .pages
        .iter()
        .filter(|page| !page.assertions.is_empty() || !page.interactions.is_empty())
    {
        writer.page(page);
    }
    let listed: String = writer
        .export
        .not_exported
        .iter()
        .map(|what| format!("    {}\n", inert_line(what)))
        .collect();
    let readme = include_str!("../playwright/README.md").to_owned()
        + if listed.is_empty() { "Nothing.\n" } else { &listed };
    writer.export.files.insert("README.md".to_owned(), readme);
    writer.export
}

impl Writer<'_> {
    fn settings(&mut self) {
        let site = self.site;
        let patterns =
            |list: &[e2e_config::UrlPattern]| Vec::from_iter(list.iter().map(ToString::to_string));
        let settings = json!({
            "baseUrl": site.base_url, "origins": site.origins, "locale": site.locale(), "timezone": site.timezone(), "screen": emulation(site.screen()),
            "timeoutMs": site.timeout().as_millis(), "navigationTimeoutMs": site.navigation_timeout().as_millis(),
            "ignoreCertificateErrors": site.ignore_certificate_errors, "readOnly": site.read_only, "apiSuccess": site.api_success,
            "allowedHosts": Vec::from_iter(site.allowed_hosts().iter().map(ToString::to_string)),
            "backgroundRequests": patterns(&site.background_requests), "safeRequests": site.safe_requests, "knownIssues": site.known_issues,
            "headers": site.headers, "originHeaders": site.origin_headers,
            "accessRefusals": e2e_vocabulary::List::AccessRefusals.written(),
        });
        self.export.files.insert("support/settings.json".to_owned(), format!("{settings:#}\n"));
        let unsaid = [
            ("actionPolicy", site.action_policy.is_some()),
            ("confirmActions", !site.confirm_actions.is_empty()),
            ("exclude", !site.exclude.is_empty()),
        ];
        self.export.not_exported.extend(
            unsaid
                .iter()
                .filter(|(_, is_used)| *is_used)
                .map(|(key, _)| format!("the setting \"{key}\"")),
        );
    }

    fn accounts(&self) -> BTreeSet<&str> {
        let of_pages = self.site.pages.iter().flat_map(|page| {
            page.interactions.iter().map(|test| &test.account).chain([&page.account])
        });
        let named = of_pages.flatten().map(String::as_str).chain([DEFAULT_ACCOUNT]);
        named.filter(|name| self.site.needs_login(name)).collect()
    }

    /// Nothing that agent-e2e has stored is copied: each account logs in from the environment.
    fn logins(&mut self) {
        let (mut tests, site) = (Vec::new(), self.site);
        for account in Vec::from_iter(self.accounts().into_iter().map(str::to_owned)) {
            let mut block = Block::named(&format!("the login as {account}"));
            match site.login.as_ref().filter(|login| !login.steps.is_empty()) {
                Some(login) => {
                    block.line(format!("await site.open({});", text(site.login_path())));
                    self.steps(&login.steps, &mut block);
                }
                None => block.line(format!("await site.logIn({}, auth);", text(site.login_path()))),
            }
            block.line("await site.keepLogin();".to_owned());
            if site
                .account(&account)
                .and_then(|own| own.source)
                .is_some_and(|source| source != e2e_config::AuthSource::Vault)
            {
                self.export.not_exported.push(format!(
                    "the stored login of the account {account}, which now needs a password"
                ));
            }
            tests.push(as_account(&account, &self.test(&format!("log in as {account}"), block)));
        }
        if !tests.is_empty() {
            self.file(
                "tests/login.setup.ts",
                &format!("test.use({{ loggingIn: true }});\n\n{}", tests.join("\n")),
            );
        }
    }

    fn site_hooks(&mut self) {
        let site = self.site;
        for (name, steps) in [("before", &site.before), ("after", &site.after)]
            .into_iter()
            .filter(|(_, steps)| !steps.is_empty())
        {
            let mut block = Block::named(&format!("the site's {name} hook"));
            self.hook(steps, site.start_path(), &mut block);
            if name == "before" {
                block.line("share(vars);".to_owned());
            }
            let test = self.test(&format!("{name} all tests"), block);
            self.file(&format!("tests/{name}.setup.ts"), &test);
        }
    }

    fn hook(&mut self, steps: &[Step], path: &str, block: &mut Block) {
        let mocks = steps.iter().take_while(|step| matches!(step, Step::Mock { .. })).count();
        let (mocks, steps) = steps.split_at(mocks);
        self.steps(mocks, block);
        if self.needs_a_page(steps) && !matches!(steps.first(), Some(Step::Goto { .. })) {
            block.line(format!("await site.open({});", text(path)));
        }
        self.steps(steps, block);
        if self.needs_a_page(steps) {
            block.line("await site.healthy();".to_owned());
        }
    }

    fn page(&mut self, page: &Page) {
        let (mut parts, mut gaps) = (Vec::new(), Vec::new());
        for (name, steps) in [("before", &page.before), ("after", &page.after)]
            .into_iter()
            .filter(|(_, steps)| !steps.is_empty())
        {
            let mut block = Block::named(&format!("the {name} hook of {}", page.id));
            self.hook(steps, &page.path, &mut block);
            parts.push(format!("test.{name}Each({});\n", block.function()));
            gaps.extend(block.gaps);
        }
        for (id, interaction) in page.tests() {
            parts.push(self.test_of(&id, page, interaction, &gaps));
        }
        let stem: String = page
            .id
            .chars()
            .take(60)
            .map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' })
            .collect();
        let is_free = |name: &String| {
            !self.export.files.keys().any(|taken| taken.to_lowercase() == name.to_lowercase())
        };
        let mut names = (1..).map(|number| {
            if number == 1 {
                format!("tests/{stem}.spec.ts")
            } else {
                format!("tests/{stem}-{number}.spec.ts")
            }
        });
        self.file(&names.find(is_free).unwrap_or_default(), &parts.join("\n"));
    }

    fn test_of(
        &mut self,
        id: &str,
        page: &Page,
        interaction: Option<&Interaction>,
        gaps: &[String],
    ) -> String {
        let assertions: &[Assertion] = interaction.map_or(&page.assertions, |own| &own.assertions);
        let steps = [&page.open[..], interaction.map_or(&[], |own| &own.steps)].concat();
        let has_page = !assertions.is_empty() || steps.is_empty() || self.needs_a_page(&steps);
        let mut block = Block { gaps: gaps.to_vec(), ..Block::named(id) };
        block.tags = [&page.tags[..], interaction.map_or(&[], |own| &own.tags)].concat();
        if let Some(row) = interaction.and_then(|own| own.row_of(id)) {
            block.line(format!("Object.assign(vars, {});", value(&json!(row))));
        }
        if interaction.is_some_and(|own| own.makes_records()) {
            block.gaps.push("its cleanup, without which it could leave records behind".to_owned());
        }
        if interaction.map_or(page.read_only, |own| own.read_only) {
            block.line(
                if has_page { "await site.readOnly();" } else { "api.readOnly = true;" }.to_owned(),
            );
        }
        let known =
            [&page.known_issues[..], interaction.map_or(&[], |own| &own.known_issues)].concat();
        if has_page {
            known
                .iter()
                .for_each(|issue| block.line(format!("site.excuse({});", literal(&json!(issue)))));
            for request in interaction.map_or(&page.data_requests, |own| &own.data_requests) {
                block.line(format!("site.dependOn({});", literal(&json!(request))));
            }
            block.line(format!("await site.open({});", text(&page.path)));
        }
        for (at, step) in steps.iter().enumerate() {
            self.steps(std::slice::from_ref(step), &mut block);
            if at < page.open.len() && at + 1 < steps.len() {
                block.line("await site.loaded();".to_owned());
            }
        }
        if steps.is_empty() {
            block.line("await site.settles();".to_owned());
        }
        steps::assertions(assertions, &mut block);
        if has_page {
            block.line("await site.healthy();".to_owned());
        }
        let test = match page.skip.as_ref().or(interaction.and_then(|own| own.skip.as_ref())) {
            Some(why) => format!(
                "test.skip({}, {{ annotation: {{ type: \"skip\", description: {} }} }}, {});\n",
                quoted(id),
                quoted(why),
                block.function()
            ),
            None => self.test(id, block),
        };
        let account =
            interaction.and_then(|own| own.account.as_deref()).or(page.account.as_deref());
        let screen = self.site.screen_of(page, interaction);
        let test = match screen == self.site.screen() {
            true => test,
            false => using(&literal(&emulation(screen)), &test),
        };
        as_account(account.unwrap_or(DEFAULT_ACCOUNT), &test)
    }

    fn test(&mut self, title: &str, block: Block) -> String {
        self.export
            .not_exported
            .extend(block.gaps.iter().map(|gap| format!("{}: {gap}", block.name)));
        match block.gaps.first() {
            Some(gap) => format!(
                "test.fixme({}, {{ annotation: {{ type: \"not exported\", description: {} }} }}, {});\n",
                quoted(title),
                quoted(gap),
                block.function()
            ),
            None if block.tags.is_empty() => {
                format!("test({}, {});\n", quoted(title), block.function())
            }
            None => {
                let tags = Vec::from_iter(block.tags.iter().map(|tag| format!("@{tag}")));
                let details = literal(&json!({ "tag": tags }));
                format!("test({}, {details}, {});\n", quoted(title), block.function())
            }
        }
    }

    fn file(&mut self, name: &str, body: &str) {
        self.export
            .files
            .insert(name.to_owned(), format!("{}\n{body}", code::imports(body, "../support")));
    }
}

fn as_account(account: &str, test: &str) -> String {
    if account == DEFAULT_ACCOUNT {
        return test.to_owned();
    }
    using(&format!("{{ account: {} }}", quoted(account)), test)
}

fn using(options: &str, test: &str) -> String {
    format!("test.describe(() => {{\n  test.use({options});\n{}}});\n", code::indented(test))
}

/// Playwright's options for a screen. An empty user agent is the browser's own.
fn emulation(Screen { device, viewport }: Screen) -> serde_json::Value {
    let agent = device.user_agent();
    json!({ "viewport": viewport, "hasTouch": agent.is_some(), "userAgent": agent.unwrap_or_default() })
}
