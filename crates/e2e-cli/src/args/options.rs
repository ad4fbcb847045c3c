//! The flags as options of `e2e-project`.

use std::time::Duration;

use e2e_config::CacheMode;
use e2e_project::{
    BatchOptions, Destination, ExploreOptions, MakeOptions, RunOptions, SiteOptions, TraceMode,
};

use super::{
    Amount, ExploreArgs, Guidance, MakeArgs, Reach, RunArgs, Selection, SiteArgs, Tracing,
};

impl From<SiteArgs> for SiteOptions {
    fn from(args: SiteArgs) -> Self {
        Self::default()
            .with_environment(args.who.env)
            .with_account(args.who.account)
            .with_username(args.username)
            .with_password(args.password)
            .with_totp_secret(args.totp_secret)
            .with_otp(args.otp)
            .with_concurrency(args.concurrency)
            .with_url_preflight(!args.skip_url_preflight)
            .with_headed(args.headed)
            .with_browser_urls(args.browser_url)
            .with_allow_hosts(args.allow_host)
            .with_reject_hosts(args.reject_host)
    }
}

impl Selection {
    pub(crate) fn options(&self) -> e2e_project::Selection {
        e2e_project::Selection::default()
            .with_only(self.only.clone())
            .with_base_url(self.base_url.clone())
    }
}

impl RunArgs {
    pub(crate) fn options(&self) -> RunOptions {
        let caching = &self.caching;
        RunOptions::default()
            .with_selection(self.selection.options())
            .with_destination(
                Destination::default()
                    .with_folder(self.output.clone())
                    .with_junit(self.junit.clone()),
            )
            .with_tags(self.tag.clone())
            .with_skip(self.skip.clone())
            .with_last_failed(self.last_failed)
            .with_trace(match self.trace {
                Tracing::Off => TraceMode::Off,
                Tracing::Failed => TraceMode::Failed,
                Tracing::On => TraceMode::On,
            })
            .with_notify(self.notify.map(Into::into))
            .with_retries(self.retries)
            .with_max_failures(self.max_failures)
            .with_shard(self.shard)
            .with_resume(self.resume)
            .with_repair_hosts(self.repair_allowed_domains)
            .with_cache(caching.cache.or(caching.no_cache.then_some(CacheMode::Off)))
            .with_strict_cache(caching.strict_cache)
            .with_max_model_calls(caching.max_model_calls)
            .with_explore(explore_options(&self.reach, &self.guidance))
    }
}

impl ExploreArgs {
    pub(crate) fn options(&self) -> ExploreOptions {
        let usual = explore_options(&self.reach, &self.guidance);
        let given = self.scope.time_limit.map(|limit| Duration::from_secs(limit.get().into()));
        let time_limit = given.unwrap_or(usual.time_limit);
        usual
            .with_include(self.scope.include.clone())
            .with_exclude(self.scope.exclude.clone())
            .with_time_limit(time_limit)
            .with_restart(self.scope.restart)
    }
}

fn explore_options(reach: &Reach, guidance: &Guidance) -> ExploreOptions {
    ExploreOptions::writing_if(guidance.allow_writes)
        .with_depth(reach.depth)
        .with_max_pages(reach.max_pages)
        .with_goal(guidance.goal.clone())
        .with_use_model(!guidance.no_model)
        .with_model_preflight(!guidance.skip_llm_preflight)
}

impl MakeArgs {
    pub(crate) fn options(&self) -> MakeOptions {
        MakeOptions::default()
            .with_words(self.intent.clone().unwrap_or_default())
            .with_operation(self.op.clone())
            .with_batch(self.amount.options())
            .with_fresh(self.fresh)
            .with_use_model(!self.no_model)
    }
}

impl Amount {
    pub(crate) fn options(&self) -> BatchOptions {
        BatchOptions::default()
            .with_set(self.set.clone())
            .with_count(self.count)
            .with_concurrency(self.concurrency)
            .with_cleanup(self.cleanup)
    }
}
