//! The applications, and all that the product is told about each: a URL, a login and any other host.

pub(super) struct App {
    /// The stem of its files in `apps/`.
    pub(super) name: &'static str,
    pub(super) start_path: &'static str,
    pub(super) username: Option<&'static str>,
    pub(super) password: Option<&'static str>,
    /// The host of its API, if that is not the site's.
    pub(super) api_host: Option<&'static str>,
    /// The path of the page that shows the others in frames, if the application has one.
    pub(super) shell_path: Option<&'static str>,
}

const fn app(name: &'static str, start_path: &'static str) -> App {
    let (username, password) = (Some("demo"), Some("demo-pass-4821"));
    App { name, start_path, username, password, api_host: None, shell_path: None }
}

pub(super) const APPS: [App; 7] = [
    app("django", "/admin/"),
    app("gitea", "/"),
    App { username: None, password: None, ..app("datasette", "/") },
    app("rabbitmq", "/"),
    app("verdaccio", "/"),
    App { shell_path: Some("/admin/"), ..app("simpleui", "/admin/") },
    App {
        username: None,
        password: Some("demo:demo-pass-4821"),
        api_host: Some("localhost"),
        ..app("prefect", "/")
    },
];
