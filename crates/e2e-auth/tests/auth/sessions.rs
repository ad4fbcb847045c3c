//! What happens between the press of the button and a login that tests can share.

use e2e_auth::LoginError;

use crate::site::{FIELDS, FORM, HOME, RIGHT, Site, browser, demo};

fn page_that(goes: &str) -> String {
    format!("{FIELDS}<script>go = async () => {{ {goes} }}</script>")
}

#[tokio::test]
async fn shares_a_token_in_either_storage_behind_hash_routes() {
    let browser = browser().await;
    for storage in ["localStorage", "sessionStorage"] {
        let app = format!(
            "<div id=app></div><script>
            go = async () => {{ {storage}.token = await (await send('/api/issue')).text(); location.hash = '/orders'; }};
            onhashchange = onload = async () => {{
              if (location.hash == '#/login') return $('app').innerHTML = `{FIELDS}`;
              const answer = await fetch('/api/orders', {{headers: {{Authorization: {storage}.token}}}});
              if (answer.ok) $('app').innerHTML = await answer.text(); else location.hash = '/login';
            }}</script>"
        );
        let site = Site::new(&browser, &[("/", &app, &app), ("/api/orders", "401 ", HOME)]).await;
        site.lets_in("/#/orders").await;
        assert_eq!(site.lets_in("/#/login").await.home().fragment(), Some("/orders"));
    }
}

#[tokio::test]
async fn waits_for_a_slow_answer() {
    let page = page_that("if ((await send('/api/slow')).ok) location = '/home'");
    Site::of(&[("/", &page, HOME)]).await.lets_in("/").await;
}

#[tokio::test]
async fn waits_for_the_redirect_after_a_greeting() {
    let browser = browser().await;
    for greeting in ["$('note').innerText = '登录成功'", "alert('Welcome')", "$('box').remove()"]
    {
        let page = page_that(&format!(
            "await send(); {greeting}; setTimeout(() => location = '/home', 1500)"
        ));
        let site = Site::new(&browser, &[("/login", &page, &page)]).await;
        assert_eq!(site.lets_in("/login").await.home().path(), "/home", "{greeting}");
    }
}

#[tokio::test]
async fn a_form_that_stays_after_a_good_login_is_no_refusal() {
    let page = page_that("await send(); $('note').innerText = 'You are in'");
    Site::of(&[("/", &page, HOME)]).await.lets_in("/").await;
}

#[tokio::test]
async fn lets_through_every_request_of_a_login() {
    let page = page_that(
        "await post('/api/challenge/create', {}); await send();
        await post('/auth/session/create', {}); location = '/home'",
    );
    Site::of(&[("/", &page, HOME)]).await.lets_in("/").await;
}

#[tokio::test]
async fn blocks_what_the_landing_page_writes_as_it_loads() {
    let writes = "for (const path of ['/api/visit', '/api/session/touch', '/api/login/record', '/auth/logout'])
        post(path, {user: 'demo'})";
    let home = format!("{HOME}<script>{writes}</script>");
    let by_get = page_that(&format!(
        "await fetch('/api/who?u=demo&p=' + encodeURIComponent($('p').value)); $('box').remove(); {writes}"
    ));
    let browser = browser().await;
    for (form, sent) in [(FORM, &["POST /submit"][..]), (&by_get, &[])] {
        let site = Site::new(&browser, &[("/", form, &home), ("/home", "", &home)]).await;
        site.log_in("/", &demo(RIGHT)).await.unwrap();
        let mut requests = site.server.requests();
        requests.retain(|request| !request.starts_with("GET"));
        assert_eq!(requests, sent);
    }
}

#[tokio::test]
async fn a_login_that_a_reload_forgets_is_named_as_such() {
    let page = page_that("await send('/api/issue'); $('box').innerText = 'Orders'");
    let site = Site::of(&[("/", &page, &page)]).await;
    let error = site.log_in("/", &demo(RIGHT)).await.unwrap_err();
    assert!(matches!(error, LoginError::NotKept), "{error}");
}
