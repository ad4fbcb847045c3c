//! The flags of the console, the bot and notices. Doc comments here are the text of `--help`.

use std::net::IpAddr;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, ValueEnum};
use e2e_project::ChatService;

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 4820)]
    pub(crate) port: u16,
    /// The address to listen on; 0.0.0.0 lets other machines connect
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    pub(crate) host: IpAddr,
    /// A name under which people reach it, besides localhost and IP addresses (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    pub(crate) host_name: Vec<String>,
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let name = url::Host::parse(text).map_err(|_| "give only the name, such as tests.example.com");
    Ok(name?.to_string())
}

#[derive(Subcommand)]
pub(crate) enum BotCommand {
    /// Serve a WeCom bot, whose id and secret are in AGENT_E2E_WECOM_BOT_ID and AGENT_E2E_WECOM_SECRET
    Wecom(WecomArgs),
}

#[derive(Args)]
pub(crate) struct WecomArgs {
    /// The id of a user who may use it (repeatable, or separated by commas)
    #[arg(long, value_name = "ID", required = true, value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub(crate) user: Vec<String>,
    /// A site's id, or SITE/ENVIRONMENT, that they may use (repeatable, or separated by commas)
    #[arg(long, value_name = "SITE", required = true, value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub(crate) site: Vec<String>,
    /// The bot's name in groups, if it has a space
    #[arg(long, value_name = "NAME")]
    pub(crate) name: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Notify {
    Wecom,
    Feishu,
    Dingtalk,
    Slack,
}

impl From<Notify> for ChatService {
    fn from(service: Notify) -> Self {
        match service {
            Notify::Wecom => Self::WeCom,
            Notify::Feishu => Self::Feishu,
            Notify::Dingtalk => Self::DingTalk,
            Notify::Slack => Self::Slack,
        }
    }
}
