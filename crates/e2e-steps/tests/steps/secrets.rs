//! Masking, and the renewal of tokens.

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_steps::{Credentials, Secrets, WriteGuard};

#[test]
fn a_secret_is_masked_in_each_spelling_and_when_it_is_cut_short() {
    let secrets = Secrets::default();
    secrets.add("p@ss \"密\"/w0rd&long");
    let spellings = [
        ("p%40ss+%22%E5%AF%86%22%2fw0rd%26long", "***"),
        ("p%2540ss%2520%2522密%2522/w0rd%2526long", "***"),
        (r#"p@ss \"\u5bc6\"\/w0rd\u0026long"#, "***"),
        ("p@ss \"密\"/w…", "***…"),
        ("…/w0rd&long", "…***"),
        ("p@ss…", "p@ss…"),
    ];
    for (text, masked) in spellings {
        assert_eq!(secrets.mask(&format!("<{text}>")), format!("<{masked}>"));
    }
}

#[test]
fn a_totp_secret_is_read_as_sites_print_it() {
    let lifetime = |secret| {
        Credentials::new(None, String::new())
            .with_totp_secret(secret)
            .ok()
            .and_then(|it| it.code_lifetime())
    };
    for secret in [
        "jbsw y3dp ehpk 3pxp",
        "JBSWY3DPEHPK3PXP====\n",
        "otpauth://totp/Shop:carol?secret=JBSWY3DPEHPK3PXP&issuer=Shop",
    ] {
        assert!(lifetime(secret).is_some(), "{secret}");
    }
    for secret in
        ["", "234567", "not base 32!", "otpauth://totp/a?secret=JBSWY3DPEHPK3PXP&period=0"]
    {
        assert_eq!(lifetime(secret), None, "{secret}");
    }
}

#[test]
fn renewing_the_logins_token_is_no_write_and_renewing_anything_else_is() {
    let renews = |(path, body): (&str, &str)| {
        let url = format!("http://shop.test{path}").parse().unwrap();
        WriteGuard::renews_login(&OutgoingRequest {
            method: "POST".into(),
            url,
            kind: RequestKind::Data,
            body: body.into(),
            method_override: None,
        })
    };
    let own = [
        ("/auth/refresh", ""),
        ("/api/refreshToken", ""),
        ("/api/refresh", ""),
        ("/oauth/token", "grant_type=refresh_token"),
        ("/v1/user/refresh", r#"{"refreshToken":"a"}"#),
    ];
    let others = [
        ("/cache/refresh", ""),
        ("/apps/7/token/refresh", ""),
        ("/api/token", "name=ci"),
        ("/plans/renew", ""),
        ("/orders", "refresh_token=a"),
    ];
    assert_eq!((own.map(renews), others.map(renews)), ([true; 5], [false; 5]));
}
