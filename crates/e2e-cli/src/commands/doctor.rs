//! `auth doctor`

use e2e_auth::shows_login_form;
use e2e_browser::Browser;
use e2e_config::{AuthSource, Fanout, SiteConfig};
use e2e_reporter::count;
use e2e_result::AuthUse;
use e2e_steps::{Executor, Values, WriteGuard, session_options};
use serde_json::json;

use crate::commands::{auth, list};
use crate::exit::Outcome;
use crate::output;
use crate::visit::Visit;

/// Tries everything afresh, so that what a run has disproved can be proved again.
pub(super) async fn doctor(visit: &Visit<'_>, json: bool) -> Outcome<()> {
    let site = visit.effective(visit.site.config.clone(), None)?.with_runtime_auth(None);
    visit.check_account(&site)?;
    let (logins, browser) = (visit.logins(&site, None)?, visit.launch().await?);
    let opened = auth::open(visit, &site, &logins, &browser).await;
    let is_missing =
        opened.is_ok() && logins.conclusion().is_none() && asks_for_login(&browser, &site).await;
    visit.finish(browser, &logins, None).await;

    let (account, found) = (logins.account(visit.account()), logins.conclusion());
    let (places, source) =
        (account.kept_in(), site.account(visit.account()).and_then(|kept| kept.source));
    let actual = found.as_ref().map(|found| found.actual_fanout);
    let why_not =
        found.as_ref().and_then(|found| found.disproved.last()).map(|last| last.reason.as_str());
    let kind = match (&opened, places.as_slice()) {
        (Err(_), _) => "unknown, since the login failed".to_owned(),
        _ if is_missing => "the start page has a login form, and no login is set up".to_owned(),
        (_, _) if found.is_none() => "no login is set up or needed".to_owned(),
        (_, []) => "the login is in none of cookies, web storage and IndexedDB".to_owned(),
        (_, places) => format!(
            "the login is in {}{}",
            places.join(" and "),
            why_not.map(|why| format!("; {why}")).unwrap_or_default()
        ),
    };
    let recommended = match (account.has_credentials() && opened.is_ok(), actual) {
        (true, _) => Some((
            AuthSource::Vault,
            "the password logs in by itself, so a run can renew the login",
        )),
        _ if is_missing => Some((AuthSource::Vault, "pass --username and --password once")),
        (_, None) if opened.is_ok() => None,
        (_, Some(Fanout::PerSessionProfile)) => {
            Some((AuthSource::Profile, "copies of the profile work"))
        }
        _ => Some((
            AuthSource::Session,
            "`auth login --session NAME` keeps it fresh; prefer the vault if a password is enough",
        )),
    };
    let asked = visit.args.concurrency;
    let (workers, limit) = match actual {
        Some(Fanout::SharedSession) => (
            1,
            why_not.unwrap_or("a profile that is given by its path is used by one test at a time"),
        ),
        Some(Fanout::RunProfile | Fanout::PerSessionProfile) => {
            (asked, "memory: each worker has a browser of its own")
        }
        _ => (asked, "only this machine and the site"),
    };
    let last = list::last_run(&visit.home, &site.id);

    if json {
        let findings = json!({
            "version": 1, "site": site.id, "account": visit.account(), "kind": kind, "keptIn": places, "source": source,
            "recommendedSource": recommended.map(|(source, _)| source), "canTellExpiry": account.can_tell(),
            "plannedFanout": found.as_ref().map(|found| found.planned_fanout), "actualFanout": actual,
            "disproved": found.as_ref().map_or(&[][..], |found| &found.disproved), "concurrency": workers, "limitedBy": limit,
            "lastRun": last.as_ref().map(|run| json!({"runId": run.run_id, "status": run.status, "auth": run.auth})),
            "error": opened.as_ref().err().map(|fatal| fatal.error.to_string()),
        });
        return output::json(&findings).and(opened);
    }
    let or_none = |text: Option<String>| text.unwrap_or_else(|| "none".to_owned());
    let mut rows = vec![
        ("Kind of site", kind),
        ("Source", or_none(source.map(|source| source.to_string()))),
        (
            "Recommended source",
            or_none(recommended.map(|(source, why)| format!("{source}: {why}"))),
        ),
        ("Planned fan-out", or_none(fanout(&logins.usage()))),
        ("Concurrency", format!("{workers} of {asked}, limited by: {limit}")),
    ];
    if found.is_some() {
        rows.push((
            "An ended login",
            if account.can_tell() {
                "shows on the start page"
            } else {
                "does not show on the start page"
            }
            .to_owned(),
        ));
    }
    let shared = |auth: &AuthUse| {
        fanout(auth)
            .map(|how| format!("; {how}, {}", count(auth.logins, "login")))
            .unwrap_or_default()
    };
    rows.push(("Last run", or_none(last.map(|run| list::describe(&run) + &shared(&run.auth)))));
    output::print(&output::table(rows.into_iter().map(|(label, text)| [label.to_owned(), text])))
        .and(opened)
}

async fn asks_for_login(browser: &Browser, site: &SiteConfig) -> bool {
    let looking = async {
        let session = browser.session(session_options(site)).await.ok()?;
        session.set_guard(Some(WriteGuard::of(site).into_filter()));
        let mut executor = Executor::new(&session, site, Values::new(None));
        let _ = (executor.load(site.login_path()).await, executor.check_health().await);
        shows_login_form(&session).await.ok()
    };
    looking.await.unwrap_or(false)
}

fn fanout(auth: &AuthUse) -> Option<String> {
    let (planned, actual) = auth.planned_fanout.zip(auth.actual_fanout)?;
    Some(if planned == actual {
        planned.to_string()
    } else {
        format!("{planned}, falling back to {actual}")
    })
}
