//! One-time codes, captchas and logins that are spelled out as steps.

use serde_json::json;

use crate::portal::{FLAGS, Portal, Rules, TOTP_SECRET, VARIABLES};
use crate::sandbox::Sandbox;

const ONE_FIELD: &str = "<label>动态验证码 <input name=code></label>";

async fn start(rules: Rules) -> (Portal, Sandbox) {
    let (portal, user) = (Portal::start(rules).await, Sandbox::new());
    user.add_site(&portal.site(1));
    (portal, user)
}

#[tokio::test]
async fn a_code_is_made_from_the_secret_wherever_it_is_asked_for() {
    let boxes = "<input name=code maxlength=1>".repeat(6).leak();
    for (code_fields, extra_fields) in
        [(ONE_FIELD, ""), (boxes, ""), ("", "<input name=code autocomplete=one-time-code>")]
    {
        let (portal, user) = start(Rules { code_fields, extra_fields, ..Rules::default() }).await;
        let ran = user
            .run(
                &[&["run", "shop", "--totp-secret", &TOTP_SECRET.to_lowercase()], &FLAGS[..]]
                    .concat(),
            )
            .await
            .exiting(0);
        user.assert_nothing_holds(&TOTP_SECRET.to_lowercase(), &ran);
        portal.books().sessions.clear();
        user.run(&["run", "shop"]).await.exiting(0);
    }
}

#[tokio::test]
async fn a_login_with_a_persons_code_is_kept_as_a_state() {
    let (portal, user) = start(Rules { code_fields: ONE_FIELD, ..Rules::default() }).await;
    let run = async |more: &[&str]| user.run(&[&["run", "shop"], &FLAGS[..], more].concat()).await;
    run(&[]).await.exiting(3).saying("asks for a one-time code");
    run(&["--otp", "135790"]).await.exiting(3).saying("Wrong password or code");
    run(&["--totp-secret", "135790"]).await.exiting(2).saying("not a code");
    run(&["--otp", "246810"]).await.exiting(0);
    assert_eq!(user.shop()["auth"], json!({"source": "state"}));
    user.run(&["run", "shop"]).await.exiting(0);
    assert_eq!(portal.books().tries, 3);
}

#[tokio::test]
async fn a_captcha_is_named_before_the_password_is_sent() {
    for extra_fields in [
        "<p><input placeholder=验证码><canvas width=90 height=30></canvas></p>",
        "<div class=g-recaptcha></div>",
    ] {
        let (portal, user) = start(Rules { extra_fields, ..Rules::default() }).await;
        user.run_with(&VARIABLES, &["run", "shop"])
            .await
            .exiting(3)
            .saying("`agent-e2e auth login shop`");
        assert_eq!(portal.books().tries, 0);
    }
}

#[tokio::test]
async fn steps_complete_a_form_and_a_wrong_password_is_quoted() {
    let (portal, user) = start(Rules::default()).await;
    let mut site = portal.site(2);
    site["login"]["steps"] = json!([
        {"action": "fill", "target": {"label": "Username"}, "value": "${auth.username}"},
        {"action": "fill", "target": {"label": "Password"}, "value": "${auth.password}"},
        {"action": "click", "target": {"role": "button"}},
    ]);
    user.add_site(&site);
    user.run(&["run", "shop", "--username", "carol", "--password", "not-it"])
        .await
        .exiting(3)
        .saying("Wrong password");
    user.run_with(&VARIABLES, &["run", "shop"]).await.exiting(0);
    assert_eq!(portal.books().tries, 2);
}

#[tokio::test]
async fn steps_put_a_captured_token_into_a_cookie_or_storage() {
    let cookie = json!({"action": "set_cookie", "name": "sid", "value": "${vars.token}"});
    let storage = json!({"action": "set_storage", "area": "session", "key": "token", "value": "${vars.token}"});
    for (kept_in, step) in [(None, cookie), (Some("sessionStorage"), storage)] {
        let (portal, user) = start(Rules { kept_in, ..Rules::default() }).await;
        let (mut site, token) = (portal.site(2), portal.session());
        site["login"]["steps"] = json!([
            {"action": "goto", "path": "/welcome?ticket=${env.TICKET}"},
            {"action": "capture", "name": "token", "regex": "ticket=(\\w+)"},
            step,
        ]);
        user.add_site(&site);
        let ran = user.run_with(&[("TICKET", &token)], &["run", "shop"]).await.exiting(0);
        user.assert_nothing_holds(&token, &ran);
    }
}
