//! Getting from the start page to the form.

use crate::site::{FIELDS, FORM, HOME, Site, browser};

#[tokio::test]
async fn follows_a_redirect_to_the_form_and_keeps_the_start_as_home() {
    let site = Site::of(&[("/", "-> /login?next=/", HOME), ("/login", FORM, FORM)]).await;
    assert_eq!(site.lets_in("/").await.home().path(), "/");
}

#[tokio::test]
async fn follows_a_link_or_tries_the_usual_path() {
    let browser = browser().await;
    let starts = [
        ("<a href=/join>Sign up</a> <a href=/enter>Log in</a>", "/enter"),
        ("<span style=cursor:pointer onclick=\"location='/enter'\">登录 / 注册</span>", "/enter"),
        ("Shop <nav hidden><a href=/users/sign_in>Account</a></nav>", "/users/sign_in"),
        ("Shop", "/login"),
    ];
    for (start, path) in starts {
        Site::new(&browser, &[("/", start, HOME), (path, FORM, FORM)]).await.lets_in("/").await;
    }
}

#[tokio::test]
async fn opens_a_dialog_whose_button_is_outside_its_form() {
    let page = "<button onclick=$('d').showModal()>Login</button><dialog id=d><form><input id=u>
        <input id=p type=password></form><button>取 消</button><button onclick=go()>确 定</button></dialog>";
    Site::of(&[("/", page, HOME)]).await.lets_in("/").await;
}

#[tokio::test]
async fn turns_to_the_tab_for_passwords() {
    let page = format!(
        "<span>短信登录</span> <span id=tab>账号密码登录</span>
        <div id=pane><input placeholder=手机号><input placeholder=验证码><button>登录</button></div>
        <script>$('tab').addEventListener('click', () => $('pane').innerHTML = `{FIELDS}`)</script>"
    );
    let site = Site::of(&[("/", "-> /login", HOME), ("/login", &page, &page)]).await;
    site.lets_in("/").await;
    assert_eq!(site.lets_in("/login").await.home().path(), "/home");
}

#[tokio::test]
async fn finds_the_form_in_a_frame_of_the_same_host() {
    let framed = FORM.replace("<form", "<form target=_top");
    let site =
        Site::of(&[("/", "<iframe src=/frame></iframe>", HOME), ("/frame", &framed, "")]).await;
    site.lets_in("/").await;
}

#[tokio::test]
async fn a_start_at_the_login_page_makes_the_landing_page_home() {
    let browser = browser().await;
    let dashboard = "<h1>Orders</h1><p class=alert>3 payments failed</p>";
    for afterwards in [FORM, "-> /home", "403 Already logged in"] {
        let pages = [("/login", FORM, afterwards), ("/home", "-> /login", dashboard)];
        let login = Site::new(&browser, &pages).await.lets_in("/login").await;
        assert_eq!(login.home().path(), "/home", "{afterwards}");
    }
}

#[tokio::test]
async fn a_link_that_stays_after_the_login_is_no_refusal() {
    let header = "<a href=/enter>Log in</a> Orders";
    Site::of(&[("/", header, header), ("/enter", FORM, FORM)]).await.lets_in("/").await;
}

#[tokio::test]
async fn gives_the_username_and_the_password_on_two_screens() {
    let page = r#"<h1>Sign in</h1><input id=u placeholder=Username><div id=rest><button onclick="$('u').hidden = true;
        $('rest').innerHTML = '<input id=p type=password><button onclick=go()>Continue</button>'">Next</button></div>"#;
    let site = Site::of(&[("/", page, HOME)]).await;
    site.lets_in("/").await;
    site.refuses("/", "answered 401").await;
}
