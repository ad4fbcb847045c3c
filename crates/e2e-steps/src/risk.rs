//! Judges by their words, in English and Chinese, the controls and URLs that no guard can vouch for.

use percent_encoding::percent_decode_str;
use url::Url;

/// Why something should be left alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Risk {
    /// It may end the login.
    SignsOut,
    /// It may change data.
    Writes,
    /// It may send a file, which can be costly to make.
    Downloads,
}

impl std::fmt::Display for Risk {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::SignsOut => "it may sign out",
            Self::Writes => "it may change data",
            Self::Downloads => "it is a download",
        })
    }
}

const SIGN_OUT: &str =
    "logout logoff signout signoff loginout exit quit bye endsession tuichu zhuxiao";
const SIGN_OUT_CHINESE: &str = "退出 注销 登出 註銷 切换账号 切换用户";

/// Verbs that mean a change wherever they stand.
const DESTRUCTIVE: &str = "delete del remove rm destroy erase purge wipe truncate revoke terminate kill \
    deactivate disable enable activate suspend unsuspend ban unban unblock unlock approve reject decline void \
    publish unpublish restart reboot shutdown flush reset rollback revert restore discard unsubscribe \
    unfollow unstar unwatch unlink unbind unpin unarchive toggle regenerate rotate impersonate uninstall \
    resend reindex rebuild requeue rerun dismiss evict invalidate cancel clear drop trash shanchu forgot";

/// Words that are verbs at the start of a label or the end of a path, and often nouns elsewhere.
const COMMANDS: &str = "save submit send confirm accept pay buy purchase checkout refund archive close reopen \
    stop start pause resume retry run execute exec trigger sync deploy install upgrade mark lock block star \
    watch follow subscribe like vote upvote downvote pin merge transfer leave join duplicate clone move \
    assign apply generate refresh empty prune disconnect switch update ship complete finish resolve \
    acknowledge ack claim renew grant promote demote increment decrement set hide mute";

/// Commands that, as the last part of a URL or the label of a link, usually name a page.
const ALSO_PAGES: &str = "archive checkout run start sync deploy install upgrade transfer update purchase \
    refund watch clone move apply refresh set block like complete join send empty";

/// What else a POST may be called that writes. On a link or button these only open a form.
const WRITING_REQUESTS: &str = "create add insert new edit modify change put patch upsert write store upload \
    import register signup track record report collect beacon telemetry analytics ping heartbeat touch \
    seen visit hit bump log event reply comment bind commit rename batch";

/// A request whose name ends in one of these reads, whatever noun stands before it.
const READING_REQUESTS: &str = "list page query search filter find get fetch load count paginate detail \
    details info tree stats statistics summary history options all lookup select";

const CHANGES_CHINESE: &str = "删除 刪除 移除 清空 清除 清理 作废 撤销 撤回 取消 停用 禁用 启用 冻结 解冻 封禁 拉黑 \
    审核 审批 批准 通过 驳回 拒绝 同意 发布 上架 下架 上线 下线 重置 重启 关机 终止 停止 暂停 启动 执行 运行 同步 提交 保存 \
    确认 确定 发送 支付 付款 退款 充值 提现 转账 发货 收货 入库 出库 结算 归档 恢复 还原 回滚 解绑 解除 锁定 解锁 标记 \
    标为 设为 置顶 点赞 收藏 关注 订阅 退订 签到 领取 购买 下单 加入 复制 克隆 销毁 丢弃 强退 踢出 关闭 生成 重试 切换 刷新缓存 \
    开启 禁止 隐藏 上移 下移 备份 修复";

/// After a noun, as in 订单审核, these name a section.
const ALSO_SECTIONS_CHINESE: &str =
    "审核 审批 入库 出库 发货 收货 结算 退款 充值 提现 支付 付款 发布 归档 订阅 收藏 签到";

/// What a one-click link sets, as in `changeStatus`.
const SWITCHED: &str = "status state default top flag show visible enabled sort level read";

/// A Chinese label that ends in one of these names a section, such as 退款管理.
const SECTIONS_CHINESE: &str = "管理 列表 记录 日志 中心 设置 配置 查询 统计 历史 详情 明细 报表 规则 流程 状态 时间 日期 方式 说明 监控 分析 单";

const DOWNLOADS: &str = "download export raw rss atom 下载 导出 下載 匯出";
const FILE_TYPES: &str = "7z apk atom avi bin bundle bz2 csv db deb diff dmg doc docx exe gif gz ico ics iso jar \
    jpeg jpg json jsonl keys mov mp3 mp4 msi patch pdf png ppt pptx rar rpm rss sql sqlite svg tar tgz tsv txt wav webp whl \
    xls xlsx xml xz zip";

/// Query fields that a site tends to remember as a preference.
const PREFERENCES: &str = "lang language locale theme skin";

/// A control of this name switches the language, which is such a preference.
const LANGUAGES: &str = "english en zh cn 中文 简体 繁體 简体中文 繁體中文 繁体中文 中文简体 英文 日本語 한국어 deutsch français español русский";

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|each| each == word)
}

fn mentions(list: &str, text: &str) -> bool {
    list.split_ascii_whitespace().any(|each| !each.is_ascii() && text.contains(each))
}

/// The lower-case words of a label, path or class list: `markAsRead` has three.
pub fn words_of(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut before = ' ';
    for letter in text.chars() {
        let apart = (letter.is_uppercase() && before.is_lowercase())
            || letter.is_ascii() != before.is_ascii();
        if apart || !letter.is_alphabetic() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
        before = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

fn signs_out(words: &[String]) -> bool {
    let joined = words.windows(2).map(|pair| pair.concat());
    words
        .iter()
        .cloned()
        .chain(joined)
        .any(|word| listed(SIGN_OUT, &word) || mentions(SIGN_OUT_CHINESE, &word))
}

/// `deleteall` and `dodelete` are one word, but `deleted` is an adjective.
fn destroys(word: &str) -> bool {
    let run_together = ["delete", "remove", "destroy", "logout"].iter().any(|verb| {
        word.split_once(verb).is_some_and(|(_, rest)| !["d", "s", "ed", "r"].contains(&rest))
    });
    run_together || listed(DESTRUCTIVE, word)
}

fn changes_in_chinese(text: &str) -> bool {
    let text: String = text.chars().filter(|letter| letter.is_alphabetic()).collect();
    let section = SECTIONS_CHINESE.split_ascii_whitespace().any(|ending| text.ends_with(ending));
    // 删除记录 is as likely "delete the record" as "record of deletions".
    let grave = mentions("删除 刪除 清空 清除 清理 移除 作废 销毁 重置 撤销 取消 关闭", &text);
    let state =
        text.starts_with(['已', '待', '未']) || text.starts_with("我的") || text.ends_with('中');
    mentions(CHANGES_CHINESE, &text)
        && !state
        && (grave || !section || text.ends_with("订单") || text == "下单")
}

fn names_a_section_in_chinese(label: &str) -> bool {
    let nouns = ALSO_SECTIONS_CHINESE
        .split_ascii_whitespace()
        .filter_map(|verb| label.trim().strip_suffix(verb));
    nouns.into_iter().any(|noun| {
        noun.chars().count() > 1
            && !mentions(CHANGES_CHINESE, noun)
            && !mentions("批量 一键 立即 全部 重新 马上 直接 快速 强制 手动", noun)
    })
}

/// Judges a control's name or title, or the classes of its icon. A link gets the benefit of the doubt
/// over words that also name pages, such as "Archive".
pub fn risk_of_label(label: &str, is_link: bool) -> Option<Risk> {
    let words = words_of(label);
    let command = words
        .first()
        .is_some_and(|first| listed(COMMANDS, first) && !(is_link && listed(ALSO_PAGES, first)));
    let adds_to = words.first().is_some_and(|first| first == "add")
        && words.get(1).is_some_and(|next| next == "to");
    let now = words.len() > 1 && words.last().is_some_and(|last| last == "now");
    if signs_out(&words) || mentions(SIGN_OUT_CHINESE, &label.replace(' ', "")) {
        Some(Risk::SignsOut)
    } else if command
        || adds_to
        || now
        || (!is_link && listed(LANGUAGES, &words.concat()))
        || words.iter().any(|word| destroys(word))
        || (changes_in_chinese(label) && !(is_link && names_a_section_in_chinese(label)))
    {
        Some(Risk::Writes)
    } else {
        let downloads =
            words.iter().any(|word| listed(DOWNLOADS, word)) || mentions(DOWNLOADS, label);
        downloads.then_some(Risk::Downloads)
    }
}

/// Judges a URL's path, query and route.
pub fn risk_of_url(url: &Url) -> Option<Risk> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (route, route_query) =
        url.fragment().map_or(("", ""), |hash| hash.split_once('?').unwrap_or((hash, "")));
    let path = decode(&format!("{}/{route}", url.path()));
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    let mut fields: Vec<_> = url.query_pairs().collect();
    fields.extend(url::form_urlencoded::parse(route_query.as_bytes()));
    // A value that is itself a URL says where to go afterwards, not what to do.
    fields.retain(|(_, value)| !value.starts_with('/') && !value.contains("://"));

    // A command stands last, or just before the id of what it acts on.
    let last =
        parts.iter().rev().find(|part| !part.contains(|letter: char| letter.is_ascii_digit()));
    let on_a_record = parts.iter().any(|part| part.parse::<u64>().is_ok());
    let commands = |text: &str, sure: bool| {
        words_of(text)
            .first()
            .is_some_and(|word| listed(COMMANDS, word) && (sure || !listed(ALSO_PAGES, word)))
    };
    let operations =
        || fields.iter().filter(|(name, _)| listed("action act op do cmd method a task", name));
    let archives = on_a_record
        && parts
            .last()
            .is_some_and(|part| listed("archive refund run sync deploy complete like block", part));
    let flagged =
        fields.iter().any(|(name, value)| listed("1 true yes on", value) && commands(name, false));
    let switches = |text: &str| {
        words_of(text).windows(2).any(|pair| {
            listed("change update modify edit set", &pair[0]) && listed(SWITCHED, &pair[1])
        })
    };
    let has = |names: &str| fields.iter().any(|(name, _)| listed(names, name));
    let sets_a_state = has("id ids") && has("status state enabled");
    let texts =
        || parts.iter().copied().chain(fields.iter().flat_map(|(name, value)| [&**name, &**value]));
    let words: Vec<_> = texts().flat_map(words_of).collect();

    let file_type = parts
        .last()
        .and_then(|part| part.rsplit_once('.'))
        .map(|(_, kind)| kind.to_ascii_lowercase());
    let formatted =
        fields.iter().any(|(name, value)| name.contains("format") && listed(FILE_TYPES, value));
    if texts().any(|text| signs_out(&words_of(text))) {
        Some(Risk::SignsOut)
    } else if words.iter().any(|word| destroys(word))
        || texts().any(changes_in_chinese)
        || last.is_some_and(|part| commands(part, false))
        || operations().any(|(_, value)| commands(value, true))
        || archives
        || flagged
        || sets_a_state
        || texts().any(switches)
        || fields.iter().any(|(name, _)| listed(PREFERENCES, name))
    {
        Some(Risk::Writes)
    } else {
        let named = words.iter().any(|word| listed(DOWNLOADS, word) || mentions(DOWNLOADS, word));
        (named || formatted || file_type.is_some_and(|kind| listed(FILE_TYPES, &kind)))
            .then_some(Risk::Downloads)
    }
}

/// Whether even a GET of this URL may write or sign out.
pub fn sounds_harmful(url: &Url) -> bool {
    matches!(risk_of_url(url), Some(Risk::Writes | Risk::SignsOut))
}

/// Whether the path or operation of a POST suggests that it writes.
pub(crate) fn names_a_write(path: &str, operation: Option<&str>) -> bool {
    let path = percent_decode_str(path).decode_utf8_lossy();
    let values = operation
        .into_iter()
        .flat_map(|fields| fields.split('&'))
        .filter_map(|field| field.split_once('='))
        .map(|(name, value)| if value.is_empty() { name } else { value })
        .flat_map(|route| route.split('/'));
    let names: Vec<_> =
        path.split('/').filter(|part| part.contains(char::is_alphabetic)).chain(values).collect();
    let mut words: Vec<_> = names.iter().flat_map(|name| words_of(name)).collect();
    // `/report` sends one, and `/report/sales` shows one.
    if words.last().is_some_and(|last| last != "report") {
        words.retain(|word| word != "report");
    }
    let writes = |word: &String| listed(COMMANDS, word) || listed(WRITING_REQUESTS, word);
    let mut last = names.last().map(|name| words_of(name)).unwrap_or_default();
    last.retain(|word| !listed("do action php json aspx ashx", word));
    // `getUpdateLog` and `refund/list` read; `updateList` and `markAll` do not.
    let reads = last.first().is_some_and(|first| listed(READING_REQUESTS, first))
        || (last.last().is_some_and(|end| listed(READING_REQUESTS, end))
            && !last.iter().any(|word| {
                writes(word)
                    && !listed("log event record report comment run refund purchase visit", word)
            }));
    // In `count-by/event`, the last word is a noun.
    let counts = words.iter().any(|word| word == "count")
        && words.last().is_some_and(|word| listed("log event record visit", word));
    let renews_login = words.iter().any(|word| word == "refresh")
        && words.iter().any(|word| listed("token auth session", word));
    signs_out(&words)
        || words.iter().any(|word| destroys(word))
        || last.iter().any(|word| listed("create save insert upsert", word))
        || names
            .iter()
            .any(|name| changes_in_chinese(name) || mentions("新增 添加 创建 修改 更新 上传", name))
        || (!reads && !counts && !renews_login && (words.iter().any(writes) || last == ["read"]))
}
