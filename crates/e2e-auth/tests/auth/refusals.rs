//! A wrong password is sent once, and the error has the page's own words.

use e2e_auth::LoginError;

use crate::site::{FIELDS, FORM, HOME, Site, WRONG, browser, demo};

#[tokio::test]
async fn quotes_a_message_beside_the_form() {
    let browser = browser().await;
    let cases = [
        ("$('note').innerText = '用户名或密码错误'", "\"用户名或密码错误\""),
        ("$('note').innerText = 'That is not it'", "\"That is not it\""),
        ("alert('No such luck')", "\"No such luck\""),
        ("$('note').innerText = 'Invalid password ' + $('p').value", "\"Invalid password ***\""),
        ("", "/api/submit answered 401"),
        (
            "$('note').innerHTML = '<b class=el-message>密码不对</b>'; setTimeout(() => $('note').remove(), 1500)",
            "\"密码不对\"",
        ),
    ];
    for (shows, words) in cases {
        let page = format!("{FIELDS}<script>go = async () => {{ await send(); {shows} }}</script>");
        Site::new(&browser, &[("/", &page, HOME)]).await.refuses("/", words).await;
    }
}

async fn quotes_each_kind_of_page(start: (&str, &str)) {
    let browser = browser().await;
    let again = format!("<p class=errornote><b>Error:</b> the password is incorrect</p>{FORM}");
    let cases = [
        (again.as_str(), "\"Error: the password is incorrect\""),
        (
            "<h1>Login failed</h1><p>Ask your administrator</p>",
            "Login failed Ask your administrator",
        ),
        ("<p>Nope</p>", "Nope"),
        ("-> /sorry", "Not today"),
        ("401 ", "/submit answered 401"),
    ];
    for (refused, words) in cases {
        let pages = [
            ("/", start.1, HOME),
            ("/login", FORM, FORM),
            ("/refused", refused, ""),
            ("/sorry", "Not today", ""),
        ];
        Site::new(&browser, &pages).await.refuses(start.0, words).await;
    }
}

#[tokio::test]
async fn quotes_the_next_page_of_a_private_site() {
    quotes_each_kind_of_page(("/", "-> /login")).await;
}

#[tokio::test]
async fn quotes_the_next_page_when_the_start_is_public() {
    quotes_each_kind_of_page(("/", "<a href=/login>Log in</a>")).await;
}

#[tokio::test]
async fn quotes_the_next_page_when_the_start_is_the_login_page() {
    quotes_each_kind_of_page(("/login#top", "Shop")).await;
}

#[tokio::test]
async fn a_start_page_with_no_sign_of_a_login_proves_nothing() {
    let pages = [("/", "Shop", "Shop"), ("/login", FORM, FORM), ("/refused", "Nope", "")];
    Site::of(&pages).await.refuses("/", "Nope").await;
}

#[tokio::test]
async fn a_password_in_the_address_is_neither_sent_again_nor_shown() {
    let form = FORM.replace("method=post", "");
    let site = Site::of(&[("/login", &form, ""), ("/refused", "Wrong password", "")]).await;
    site.refuses("/login", "Wrong password").await;
}

#[tokio::test]
async fn a_server_error_is_not_blamed_on_the_password() {
    let site = Site::of(&[("/", FORM, HOME), ("/refused", "502 Bad gateway", "")]).await;
    let error = site.log_in("/", &demo(WRONG)).await.unwrap_err();
    assert!(matches!(error, LoginError::PageBroken { status: 502, .. }), "{error}");
}

#[tokio::test]
async fn names_a_required_field_that_stays_empty() {
    let form = FORM.replace("<button", "<input placeholder=Branch required><button");
    let site = Site::of(&[("/", &form, HOME)]).await;
    let error = site.log_in("/", &demo(WRONG)).await.unwrap_err().to_string();
    assert!(error.contains("Branch: "), "{error}");
}

#[tokio::test]
async fn an_outage_or_a_rate_limit_is_no_refusal() {
    let browser = browser().await;
    for status in [429, 503] {
        let refused = format!("{status} <p class=error>Login failed</p>{FORM}");
        let site = Site::new(&browser, &[("/", FORM, HOME), ("/refused", &refused, HOME)]).await;
        let error = site.log_in("/", &demo(WRONG)).await.unwrap_err();
        assert!(matches!(error, LoginError::PageBroken { .. }), "{error}");
    }
}
