//! A running console, and someone who uses it as a browser with no scripts would.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, COOKIE, LOCATION, SET_COOKIE};
use reqwest::{Client, Method, RequestBuilder};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::sandbox::Sandbox;

pub(crate) struct Console {
    pub(crate) process: Child,
    /// With no final slash.
    pub(crate) origin: String,
    pub(crate) token: String,
    pub(crate) client: Client,
    cookie: String,
}

/// What a request ended on.
#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) path: String,
    pub(crate) status: u16,
    pub(crate) html: String,
}

impl Console {
    pub(crate) async fn start(user: &Sandbox, flags: &[&str]) -> Self {
        let mut process =
            user.command(&[&["serve", "--port", "0"], flags].concat()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap();
        let (origin, token) = url.split_once("/?token=").unwrap();
        e2e_browser::prepare_tls();
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        let entered = client.get(&url).send().await.unwrap();
        assert_eq!(entered.headers()[LOCATION], "/");
        let cookie =
            entered.headers()[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned();
        Self { process, origin: origin.to_owned(), token: token.to_owned(), client, cookie }
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.origin)).header(COOKIE, &self.cookie)
    }

    pub(crate) fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.request(Method::POST, path)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(body)
    }

    pub(crate) async fn send(&self, request: RequestBuilder) -> Page {
        let mut response = request.send().await.unwrap();
        if let Some(next) = response.headers().get(LOCATION) {
            response = self.request(Method::GET, next.to_str().unwrap()).send().await.unwrap();
        }
        let (path, status) = (response.url().path().to_owned(), response.status().as_u16());
        Page { path, status, html: response.text().await.unwrap() }
    }

    pub(crate) async fn get(&self, path: &str) -> Page {
        self.send(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.send(self.form(path, fields)).await
    }

    /// Loads a job's page until that job has ended, or waits for a person.
    pub(crate) async fn settled(&self, job: &Page) -> Page {
        assert!(job.path.starts_with("/activity/"), "{}", job.text());
        for _ in 0..3000 {
            let page = self.get(&job.path).await;
            if !page.html.contains("hero running") {
                return page;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("{} never settled", job.path);
    }

    /// Starts a job, and waits for that.
    pub(crate) async fn job(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.settled(&self.post(path, fields).await).await
    }

    pub(crate) async fn answer(&self, job: &Page, answer: &str) -> Page {
        let number = job.after("name=\"question\" value=\"");
        self.job(&format!("{}/answer", job.path), &[("question", number), ("answer", answer)]).await
    }
}

impl Page {
    /// Its words, with no tags.
    pub(crate) fn text(&self) -> String {
        let parts = self.html.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1));
        let words = Vec::from_iter(parts.flat_map(str::split_whitespace)).join(" ");
        words.replace("&#34;", "\"").replace("&#39;", "'")
    }

    #[track_caller]
    pub(crate) fn saying(self, words: &str) -> Self {
        assert!(self.text().contains(words), "{words:?} is not in\n{}", self.text());
        self
    }

    /// The rest of the first attribute value that begins so.
    #[track_caller]
    pub(crate) fn after(&self, start: &str) -> &str {
        let rest = self
            .html
            .split_once(start)
            .unwrap_or_else(|| panic!("no {start} in {}", self.text()))
            .1;
        rest.split('"').next().unwrap()
    }
}
