//! Telling the fields and the button of a login from what stands around them.

use e2e_auth::{Credentials, LoginError};

use crate::site::{FORM, HOME, RIGHT, Site, browser, demo};

/// Each form stands in place of the content.
async fn completes(forms: &[&str]) {
    let browser = browser().await;
    for form in forms {
        println!("{form}");
        Site::new(&browser, &[("/", form, HOME)]).await.lets_in("/").await;
    }
}

#[tokio::test]
async fn completes_the_forms_of_chinese_widget_libraries() {
    completes(&[
        r#"<form class=el-form onsubmit="return false"><h3>后台登录</h3>
        <div class=el-select><input readonly value=总部 placeholder=请选择租户></div>
        <div class=el-input><input id=u placeholder=请输入账号></div>
        <div class=el-input><input id=p type=password autocomplete=new-password placeholder=请输入密码></div>
        <label style=cursor:pointer><input type=checkbox>记住登录状态</label>
        <button type=button class=el-button onclick=go()><span>登 录</span></button></form>"#,
        r#"<form class=ant-form onsubmit="go(); return false"><div role=tab>账户密码登录</div>
        <span><input id=u placeholder=企业邮箱></span><span><input id=p type=password placeholder=密码>
        <span role=img aria-label=eye-invisible style=cursor:pointer>o</span></span>
        <span style=cursor:pointer>自动登录</span> <a href=#>忘记密码</a>
        <button type=submit class=ant-btn><span>登 录</span></button><a href=#>其他登录方式</a></form>"#,
        r#"<div class=layui-form><input id=u name=userCode><input id=p type=password>
        <a href=/help>登录遇到问题</a><a class=layui-btn href=javascript:; onclick=go()>登 入</a></div>"#,
        r#"<div><input id=u placeholder=手机号><input id=p type=password><div id=b>立即登录</div></div>
        <script>$('b').addEventListener('click', go)</script>"#,
    ])
    .await;
}

#[tokio::test]
async fn completes_english_forms_whatever_their_button() {
    completes(&[
        r#"<form method=post action=/submit><input name=u placeholder=you@company.com>
        <div><input name=p type=password><button aria-label="Show password" onclick="return false">o</button></div>
        <button type=button>Sign in with Google</button><button>Sign in with email</button></form>"#,
        "<form method=post action=/submit><input name=u><input name=p type=password><button>Log in to the Registry</button></form>",
        r#"<input id=u><input id=p type=password><a id=b class=btn href=/nowhere>Sign in</a><button>Sign up</button>
        <script>$('b').addEventListener('click', (event) => { event.preventDefault(); go(); })</script>"#,
        "<form method=post action=/submit><input name=u><div><input name=p type=password><input type=submit value=Go></div></form>",
        "<form method=post action=/submit><input name=u><div><input name=p type=password><button onclick='return false'>Auge</button></div><button>Anmelden</button></form><a href=/>Log in</a>",
        r#"<input id=u><input id=p type=password onkeydown="event.key == 'Enter' && go()">"#,
        r#"<div><input id=u placeholder=Email></div><div><input id=p style=-webkit-text-security:disc><button onclick=go()>Log-in</button></div>"#,
    ])
    .await;
}

#[tokio::test]
async fn leaves_search_and_registration_fields_alone() {
    let register = "<input name=name><input name=new type=password><button formaction=/register>Sign up</button>";
    completes(&[
        &format!("<form><input name=q></form><form method=post>{register}<a href=#>Log in</a></form>{FORM}"),
        &format!(
            "<form method=post action=/submit><input name=q placeholder=Search><div>{register}</div>
            <div><input name=u><input name=p type=password><button>Log in</button></div></form>"
        ),
        "<form method=post action=/submit><input name=u><input name=email style=position:absolute;left:-999px>
        <input type=password style=width:0;height:0;border:0;padding:0><input name=p type=password>
        <button formaction=/register>注册</button><button>登录</button></form>",
    ])
    .await;
}

#[tokio::test]
async fn completes_forms_that_resist() {
    completes(&[
        r#"<input id=u><input id=p type=password onkeyup="$('b').disabled = !$('u').value || !this.value">
        <button id=b disabled onclick=go()>Sign in</button>"#,
        r#"<input id=u readonly onfocus="this.readOnly = false"><input id=p type=password readonly
        onclick="this.readOnly = false"><button onclick=go()>Sign in</button>"#,
        r#"<input id=u><input id=p type=password oninput="$('u').value = ''; this.oninput = null">
        <button onclick=go()>Sign in</button>"#,
        "<form method=post action=/submit><input name=u><input name=p type=password><br><br><br><br><button>Log in</button></form>
        <div style='position:fixed;inset:60px 0 0 0;background:white'>We use cookies</div>",
    ])
    .await;
}

#[tokio::test]
async fn finds_a_form_in_a_shadow_root_or_drawn_late() {
    completes(&[
        &format!("<div><template shadowrootmode=open>{FORM}</template></div>"),
        &format!("<p id=app>Shop</p><script>setTimeout(() => $('app').innerHTML = `{FORM}`, 1500)</script>"),
    ])
    .await;
}

#[tokio::test]
async fn a_password_alone_needs_no_username() {
    let form = "<header><input placeholder=Find></header><main><input id=p type=password><button onclick=go()>Unlock</button></main>";
    let site = Site::of(&[("/", form, HOME)]).await;
    site.log_in("/", &Credentials::new(None, RIGHT.into())).await.unwrap();
    assert_eq!(site.passwords(), [RIGHT]);
    site.lets_in("/").await;
}

#[tokio::test]
async fn a_missing_username_is_named_before_anything_is_sent() {
    let site = Site::of(&[("/", FORM, HOME)]).await;
    let error = site.log_in("/", &Credentials::new(None, RIGHT.into())).await.unwrap_err();
    assert!(matches!(error, LoginError::NoUsername { .. }), "{error}");
    assert!(site.passwords().is_empty());
}

#[tokio::test]
async fn registration_and_other_hosts_get_no_password() {
    let browser = browser().await;
    let other = Site::new(&browser, &[("/login", FORM, HOME)]).await;
    let elsewhere = other.server.other_site_url("/login");
    let page = format!(
        "<form method=post action=/submit><input name=u><input name=p type=password><button>Create account</button></form>
        <iframe src={elsewhere}></iframe><a href={elsewhere}>Log in with Acme</a>"
    );
    let site = Site::new(&browser, &[("/", &page, HOME)]).await;
    let error = site.log_in("/", &demo(RIGHT)).await.unwrap_err();
    let LoginError::Blocked { cause, password_sent: false, .. } = &error else { panic!("{error}") };
    assert!(matches!(**cause, LoginError::NoForm { .. }), "{cause}");
    assert!(site.passwords().is_empty() && other.passwords().is_empty());
}

#[tokio::test]
async fn gets_past_a_notice_about_cookies_and_through_two_screens_with_no_heading() {
    let browser = browser().await;
    let covered = format!(
        "{FORM}<div id=n style='position:fixed;inset:0;background:white'>We use cookies
        <button>Accept all</button><button onclick=n.remove()>Reject all</button></div>"
    );
    let screens = |heading: &str, button: &str| {
        format!(
            "<h1>{heading}</h1><input id=u autocomplete=username><input id=p type=password hidden>
            <button onclick='p.hidden ? p.hidden = false : go()'>{button}</button>"
        )
    };
    for page in [covered, screens("Welcome", "Continue"), screens("Sign in", "Sign in")] {
        Site::new(&browser, &[("/", &page, HOME)]).await.lets_in("/").await;
    }
}

#[tokio::test]
async fn a_login_page_with_no_known_form_is_not_a_site_without_a_login() {
    let site = Site::of(&[("/", "-> /login", HOME), ("/login", "Show your badge", HOME)]).await;
    let error = site.log_in("/", &demo(RIGHT)).await.unwrap_err();
    assert!(matches!(error, LoginError::Stuck { .. }), "{error}");
}
