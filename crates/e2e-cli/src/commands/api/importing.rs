//! `api import`

use std::collections::BTreeMap;
use std::path::Path;

use e2e_api::{Api, ApiError, ImportOptions, Imported, Source, route_files};
use e2e_config::{SiteConfig, is_plain_name, parse_site_url};
use e2e_reporter::count;
use e2e_steps::is_secret_name;

use super::Desk;
use crate::args::ImportArgs;
use crate::browser::unless_cancelled;
use crate::exit::{Exit, Outcome};
use crate::{model, saving};

const MOST_WARNINGS: usize = 20;
const BASIC: &str = "Basic ${auth.basic}";

impl Desk<'_> {
    pub(super) async fn import(&mut self, args: &ImportArgs) -> Outcome<()> {
        let mut options = ImportOptions::default();
        (options.headers, options.line) = (headers_in(&args.header)?, args.line.clone());
        let new_origin = self.choose_origin(args.origin.as_deref(), &mut options)?;
        let typed = parse_site_url(&args.access.who.site)
            .ok()
            .filter(|_| args.access.who.site.contains("://"));
        options.base = typed.map(|url| url.path().to_owned()).unwrap_or_default();
        let has_login = self.logins.account(self.visit.account()).has_credentials();
        let has_header =
            options.headers.keys().chain(self.site.headers.keys()).any(|name| is_secret_name(name));

        let (mut api, source) = (self.opened()?, self.source(&args.source)?);
        let mut imported = match self.read(&mut api, &source, &options).await {
            Err(_)
                if has_login
                    && !has_header
                    && matches!(&source, Source::Url(url) if e2e_steps::SiteScope::of(&self.site).holds(url)) =>
            {
                let mut logged_in = options.clone();
                logged_in.headers.insert("Authorization".to_owned(), BASIC.to_owned());
                self.read(&mut api, &source, &logged_in).await?
            }
            other => other?,
        };
        let mut headers = without_secrets(&options.headers, &mut imported.warnings);
        if imported.takes_basic && has_login && !has_header {
            headers.insert("Authorization".to_owned(), BASIC.to_owned());
        }
        let environment = args.access.who.env.as_ref();
        let proposed = imported.api_success.take().filter(|_| self.site.api_success.is_none());
        if let Some(rule) = &proposed {
            let rule = serde_json::json!(rule);
            let note = format!(
                "the API wraps its answers, so the site file now has \"apiSuccess\": {rule}. Check those codes"
            );
            imported.warnings.insert(0, note);
        }
        saving::edit(&self.visit.home, &self.visit.site, |site| {
            site.api_success = site.api_success.take().or(proposed);
            keep(site, environment, options.origin.as_ref(), new_origin, headers);
            Ok(())
        })?;
        api.save_import()?;
        imported
            .warnings
            .iter()
            .take(MOST_WARNINGS)
            .for_each(|warning| self.visit.progress.warn(warning));
        if imported.warnings.len() > MOST_WARNINGS {
            self.visit.progress.warn(&format!(
                "and {} more, which --json lists",
                imported.warnings.len() - MOST_WARNINGS
            ));
        }
        let mut json = serde_json::json!({ "version": 1, "site": self.site.id, "folder": api.folder().to_string_lossy() });
        json.as_object_mut().into_iter().for_each(|own| {
            own.extend(serde_json::json!(imported).as_object().cloned().unwrap_or_default())
        });
        self.print(&json, &self.summary(&api, &imported))
    }

    /// Returns the origin's URL if the site file is to get it.
    fn choose_origin(
        &mut self,
        given: Option<&str>,
        options: &mut ImportOptions,
    ) -> Outcome<Option<String>> {
        let Some((name, url)) = given.map(|text| text.split_once('=').unwrap_or((text, ""))) else {
            return Ok(None);
        };
        let url = (!url.is_empty())
            .then(|| parse_site_url(url))
            .transpose()?
            .map(|url| url.origin().ascii_serialization());
        self.site.origins.extend(url.clone().map(|url| (name.to_owned(), url)));
        if !is_plain_name(name) || !self.site.origins.contains_key(name) {
            return Err(Exit::Usage.because("--origin names none of the site's \"origins\". Write NAME=URL, as in pay=https://pay.example.com."));
        }
        options.origin = Some(name.to_owned());
        Ok(url)
    }

    fn source(&self, text: &str) -> Outcome<Source> {
        Ok(if text.contains("://") {
            Source::Url(parse_site_url(text)?)
        } else {
            Source::Path(text.into())
        })
    }

    async fn read(
        &self,
        api: &mut Api,
        source: &Source,
        options: &ImportOptions,
    ) -> Outcome<Imported> {
        let caller = self.caller(&|_| {});
        let reading = async {
            match (api.import(source, options, &caller).await, source) {
                (Err(error @ ApiError::NoSpec(_)), Source::Path(folder)) => {
                    let (document, warnings) = self.routes_in(folder, &error).await?;
                    let mut imported = api
                        .import(
                            &Source::Document("the model's report".to_owned(), document),
                            options,
                            &caller,
                        )
                        .await?;
                    imported.warnings.extend(warnings);
                    Ok(imported)
                }
                (other, _) => Ok(other?),
            }
        };
        unless_cancelled(&self.visit.cancel, Box::pin(reading)).await
    }

    async fn routes_in(
        &self,
        folder: &Path,
        no_spec: &ApiError,
    ) -> Outcome<(serde_json::Value, Vec<String>)> {
        let files = route_files(folder);
        let client =
            match model::client(&self.visit.settings)? {
                _ if files.is_empty() => return Err(Exit::Usage.because(format!(
                    "{no_spec}, and no code that declares routes. Give the folder of the server."
                ))),
                None => {
                    return Err(Exit::Usage.because(format!(
                        "{no_spec}, and reading its routes takes a model. {}.",
                        model::HOW_TO_SET
                    )));
                }
                Some(client) => client,
            };
        self.visit.progress.phase(&format!("The model reads {}", count(files.len(), "file")));
        let title = std::fs::canonicalize(folder)
            .ok()
            .and_then(|path| Some(path.file_name()?.display().to_string()));
        let read = e2e_agent::read_routes(&client, &title.unwrap_or_default(), &files).await;
        read.map_err(|error| Exit::Infrastructure.because(error))
    }

    fn summary(&self, api: &Api, imported: &Imported) -> String {
        let (operations, domains) =
            (count(imported.operations, "operation"), count(imported.domains.len(), "domain"));
        let mut text =
            format!("Imported {operations} in {domains} into {}\n", api.folder().display());
        if imported.added.len() < imported.operations || !imported.removed.is_empty() {
            text += &format!(
                "{} new, {} changed, {} removed\n",
                imported.added.len(),
                imported.changed.len(),
                imported.removed.len()
            );
        }
        for (name, operations) in &imported.affected_scripts {
            text += &format!(
                "The script {name} is affected by the change of {}\n",
                operations.join(", ")
            );
        }
        let site = self.visit.site.argument(&self.visit.home);
        text + &format!(
            "Go on with `agent-e2e api ops {site}` and `agent-e2e api make {site} --op OPERATION`.\n"
        )
    }
}

/// An error never repeats a header, which may be a secret.
fn headers_in(lines: &[String]) -> Outcome<BTreeMap<String, String>> {
    let each = lines.iter().map(|line| {
        let (name, value) = line
            .split_once(':')
            .filter(|(name, _)| is_plain_name(name.trim()))
            .ok_or_else(|| {
                Exit::Usage.because(
                    "--header takes 'NAME: VALUE', as in 'Authorization: Bearer ${env.TOKEN}'.",
                )
            })?;
        let checked = e2e_config::expand(value, &mut |_| Some("1".to_owned()));
        checked.map_err(|error| Exit::Usage.because(format!("--header {name}: {error}")))?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    });
    each.collect()
}

/// A secret that was given as it is becomes a reference to a variable.
fn without_secrets(
    headers: &BTreeMap<String, String>,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let each = headers.iter().map(|(name, value)| {
        let is_opaque = value.split(' ').any(|word| word.len() >= 20 && word.contains(char::is_numeric) && !word.contains('/'));
        if value.contains("${") || !(is_secret_name(name) || is_opaque || name.to_lowercase().ends_with("key")) {
            return (name.clone(), value.clone());
        }
        let variable = format!("API_{}", name.to_uppercase().trim_start_matches("X-").trim_start_matches("API-").replace('-', "_"));
        warnings.insert(0, format!("the value of {name} is a secret, and was not saved. Put it in the environment variable {variable}, or import again with a reference in single quotes, such as '${{env.TOKEN}}'"));
        (name.clone(), format!("${{env.{variable}}}"))
    });
    each.collect()
}

/// With `--env`, the headers and the origin are that environment's.
fn keep(
    site: &mut SiteConfig,
    environment: Option<&String>,
    origin: Option<&String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
) {
    let (origins, shared, by_origin) =
        match environment.and_then(|name| site.environments.get_mut(name)) {
            Some(own) => (&mut own.origins, &mut own.headers, &mut own.origin_headers),
            None => (&mut site.origins, &mut site.headers, &mut site.origin_headers),
        };
    origins.extend(origin.cloned().zip(url));
    if !headers.is_empty() {
        let kept = origin.map_or(shared, |name| by_origin.entry(name.clone()).or_default());
        kept.retain(|name, _| {
            !headers.keys().any(|new| new != name && new.eq_ignore_ascii_case(name))
        });
        kept.extend(headers);
    }
}
