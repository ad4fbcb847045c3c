//! Reading an API's description into the site's catalogue, and its headers into the site file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use derive_setters::Setters;
use e2e_api::{Api, ApiError, Imported, Source, route_files};
use e2e_config::{SiteConfig, is_plain_name, parse_site_url};
use e2e_reporter::count;
use e2e_secrets::{Secrets, is_secret_name};
use e2e_steps::SiteScope;

use super::SiteApi;
use crate::error::{ErrorKind, Result};
use crate::events::Event;
use crate::text::HOW_TO_SET_A_MODEL;

const BASIC: &str = "Basic ${auth.basic}";

/// How a description is imported. It has no `Debug`, because a header may be a secret.
#[derive(Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ImportOptions {
    /// Headers for this and all later calls, each as `NAME: VALUE`. A secret in one is not saved.
    pub headers: Vec<String>,
    /// The business line. The default is the description's title.
    #[setters(into)]
    pub line: Option<String>,
    /// The service that it describes: a name among the site's `origins`, or `NAME=URL` to add one.
    #[setters(into)]
    pub origin: Option<String>,
}

/// What an import did.
#[derive(Debug)]
#[non_exhaustive]
pub struct ImportReport {
    /// The operations that are new, changed or gone, and the warnings.
    pub imported: Imported,
    /// The folder of the catalogue and the knowledge tree.
    pub folder: PathBuf,
}

impl SiteApi {
    /// Imports a Swagger 2 or OpenAPI 3 file or URL, a HAR file, or a folder of code.
    pub async fn import(&mut self, source: &str, given: &ImportOptions) -> Result<ImportReport> {
        given.headers.iter().try_for_each(|header| self.open_site.check_value(header))?;
        let mut options = e2e_api::ImportOptions::default();
        (options.headers, options.line) = (headers_in(&given.headers)?, given.line.clone());
        let new_origin = self.choose_origin(given.origin.as_deref(), &mut options)?;
        options.base =
            self.open_site.site.typed_url().map(|url| url.path().to_owned()).unwrap_or_default();
        let has_header =
            options.headers.keys().chain(self.site.headers.keys()).any(|name| is_secret_name(name));
        let may_use_basic =
            self.logins.account(self.open_site.account()).has_credentials() && !has_header;

        let mut api = self.catalogue_or_empty()?;
        let source = match source.contains("://") {
            true => Source::Url(parse_site_url(source)?),
            false => Source::Path(source.into()),
        };
        let is_on_the_site =
            matches!(&source, Source::Url(url) if SiteScope::of(&self.site).holds(url));
        let mut imported = match self.read(&mut api, &source, &options).await {
            // The description itself may need the login.
            Err(_) if may_use_basic && is_on_the_site => {
                let mut logged_in = options.clone();
                logged_in.headers.insert("Authorization".to_owned(), BASIC.to_owned());
                self.read(&mut api, &source, &logged_in).await?
            }
            other => other?,
        };
        if self.open_site.options.untrusted_values {
            self.keep_only_new_headers(
                &mut options.headers,
                is_on_the_site,
                &mut imported.warnings,
            );
        }
        let mut headers =
            without_secrets(&options.headers, self.own_variables(), &mut imported.warnings);
        if imported.takes_basic && may_use_basic {
            headers.insert("Authorization".to_owned(), BASIC.to_owned());
        }
        let proposed = imported.api_success.take().filter(|_| self.site.api_success.is_none());
        if let Some(rule) = &proposed {
            let rule = serde_json::json!(rule);
            let note = format!(
                "the API wraps its answers, so the site file now has \"apiSuccess\": {rule}. Check those codes"
            );
            imported.warnings.insert(0, note);
        }
        self.open_site.site.edit(|site| {
            site.api_success = site.api_success.take().or(proposed);
            let environment = self.open_site.options.environment.as_ref();
            set_headers(site, environment, options.origin.as_ref(), new_origin, headers);
            Ok(())
        })?;
        api.save_import()?;
        self.site = self.open_site.for_operation()?.for_api_calls()?;
        // They may quote a URL with a token.
        imported.warnings.iter_mut().for_each(|text| *text = Secrets::default().mask(text));
        self.open_site.events().emit(Event::PhaseEnded);
        Ok(ImportReport { imported, folder: api.folder().to_owned() })
    }

    /// A stranger's header never replaces one that the site file has from elsewhere, and the site is not
    /// sent one that was given for a description at another address.
    fn keep_only_new_headers(
        &self,
        headers: &mut BTreeMap<String, String>,
        is_on_the_site: bool,
        warnings: &mut Vec<String>,
    ) {
        let ending = format!("_{}}}", self.own_variables().unwrap_or_default());
        headers.retain(|name, _| {
            let mut known = self.site.headers.iter().filter(|it| it.0.eq_ignore_ascii_case(name));
            let is_kept = is_on_the_site && known.all(|(_, value)| value.ends_with(&ending));
            let note = format!("the value of {name} was used only to read the description");
            warnings.extend((!is_kept).then_some(note));
            is_kept
        });
    }

    /// With `untrusted_values`, what ends the names of this site's variables. Under a name that sites
    /// share, one site would be sent the token of another.
    fn own_variables(&self) -> Option<String> {
        let name = self.site.id.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        self.open_site.options.untrusted_values.then(|| name.to_uppercase())
    }

    /// Returns the origin's URL if the site file is to get it.
    fn choose_origin(
        &mut self,
        given: Option<&str>,
        options: &mut e2e_api::ImportOptions,
    ) -> Result<Option<String>> {
        let Some((name, url)) = given.map(|text| text.split_once('=').unwrap_or((text, ""))) else {
            return Ok(None);
        };
        let url = (!url.is_empty())
            .then(|| parse_site_url(url))
            .transpose()?
            .map(|url| url.origin().ascii_serialization());
        self.site.origins.extend(url.clone().map(|url| (name.to_owned(), url)));
        if !is_plain_name(name) || !self.site.origins.contains_key(name) {
            return Err(ErrorKind::InvalidInput.because("--origin names none of the site's \"origins\". Write NAME=URL, as in pay=https://pay.example.com."));
        }
        options.origin = Some(name.to_owned());
        Ok(url)
    }

    /// A folder with no description in it is read by a model.
    async fn read(
        &self,
        api: &mut Api,
        source: &Source,
        options: &e2e_api::ImportOptions,
    ) -> Result<Imported> {
        let mut caller = self.caller();
        caller.listener = None;
        let reading = async {
            match (api.import(source, options, &caller).await, source) {
                (Err(error @ ApiError::NoSpec(_)), Source::Path(folder)) => {
                    let (document, warnings) = self.routes_in(folder, &error).await?;
                    let report = Source::Document("the model's report".to_owned(), document);
                    let mut imported = api.import(&report, options, &caller).await?;
                    imported.warnings.extend(warnings);
                    Ok(imported)
                }
                (other, _) => Ok(other?),
            }
        };
        self.open_site.project.unless_cancelled(Box::pin(reading)).await
    }

    async fn routes_in(
        &self,
        folder: &Path,
        no_spec: &ApiError,
    ) -> Result<(serde_json::Value, Vec<String>)> {
        let (files, model) = (route_files(folder), self.open_site.model()?);
        if files.is_empty() {
            return Err(ErrorKind::InvalidInput.because(format!(
                "{no_spec}, and no code that declares routes. Give the folder of the server."
            )));
        }
        let model = model.ok_or_else(|| {
            ErrorKind::NeedsModel.because(format!(
                "{no_spec}, and reading its routes takes a model. {HOW_TO_SET_A_MODEL}."
            ))
        })?;
        self.open_site
            .events()
            .emit(Event::Phase(&format!("The model reads {}", count(files.len(), "file"))));
        let title = folder
            .canonicalize()
            .ok()
            .and_then(|path| Some(path.file_name()?.display().to_string()));
        model.read_routes(&title.unwrap_or_default(), &files).await
    }
}

/// An error never repeats a header, which may be a secret.
fn headers_in(lines: &[String]) -> Result<BTreeMap<String, String>> {
    let each = lines.iter().map(|line| {
        let (name, value) = line
            .split_once(':')
            .filter(|(name, _)| is_plain_name(name.trim()))
            .ok_or_else(|| {
                ErrorKind::InvalidInput.because(
                    "--header takes 'NAME: VALUE', as in 'Authorization: Bearer ${env.TOKEN}'.",
                )
            })?;
        let checked = e2e_config::expand(value, &mut |_| Some("1".to_owned()));
        checked.map_err(|error| {
            ErrorKind::InvalidInput.because(format!("--header {name}: {error}"))
        })?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    });
    each.collect()
}

/// A secret that was given as it is becomes a reference to a variable. One with the site's own `ending`
/// also gets that value, for the rest of this process.
fn without_secrets(
    headers: &BTreeMap<String, String>,
    ending: Option<String>,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, String> {
    let each = headers.iter().map(|(name, value)| {
        let is_opaque = value.split(' ').any(|word| word.len() >= 20 && word.contains(char::is_numeric) && !word.contains('/'));
        if value.contains("${") || !(is_secret_name(name) || is_opaque || name.to_lowercase().ends_with("key")) {
            return (name.clone(), value.clone());
        }
        let variable = format!("API_{}", name.to_uppercase().trim_start_matches("X-").trim_start_matches("API-").replace('-', "_"));
        if let Some(variable) = ending.as_ref().map(|ending| format!("{variable}_{ending}")) {
            e2e_secrets::set_variable(&variable, value);
            warnings.insert(0, format!("the value of {name} is kept only until this program stops. To keep it longer, start the program with it in the variable {variable}"));
            return (name.clone(), format!("${{env.{variable}}}"));
        }
        warnings.insert(0, format!("the value of {name} is a secret, and was not saved. Put it in the environment variable {variable}, or import again with a reference in single quotes, such as '${{env.TOKEN}}'"));
        (name.clone(), format!("${{env.{variable}}}"))
    });
    each.collect()
}

/// Saves the headers and a new origin in the site, or in one of its environments.
fn set_headers(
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
