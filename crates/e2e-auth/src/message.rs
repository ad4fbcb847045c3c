//! What a page says after a login, and whether that is a refusal.

use e2e_steps::Secrets;
use serde::Deserialize;

const REFUSALS: &str = "invalid|incorrect|wrong|fail|denied|unable|locked|error|bad credentials|\
    not correct|not valid|not authori|not match|n't match|not found|not recogni|not exist|unauthori|\
    enter the correct|enter a correct|try again|too many|\
    错误|錯誤|有误|不正确|不正確|不对|不匹配|失败|失敗|不存在|锁定|禁用|停用|无效|不能为空|正确的";
const GREETINGS: &str = "success|welcome|redirect|成功|欢迎|跳转";
const MOST_PASSAGES: usize = 2;
const LONGEST_QUOTE: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct Message {
    pub(crate) text: String,
    /// It stands where a page puts its errors.
    pub(crate) boxed: bool,
}

impl Message {
    pub(crate) fn refuses(&self) -> bool {
        let text = self.text.to_lowercase();
        let has = |list: &str| list.split('|').any(|words| text.contains(words));
        text.contains("unsuccessful")
            || text.contains("不成功")
            || (has(REFUSALS) && !has(GREETINGS))
    }
}

/// The passages likeliest to say why a login was refused, as a reason for an error.
pub(crate) fn quote(messages: &[Message], secrets: &Secrets) -> Option<String> {
    let rank = |message: &Message| (message.refuses(), message.boxed);
    let best = messages.iter().map(rank).max()?;
    let mut passages: Vec<&str> = Vec::new();
    // A heading such as "Login failed" leaves the cause to the passage after it.
    let from_best = messages.iter().skip_while(|message| rank(message) != best);
    for message in from_best.filter(|message| message.refuses() || message.boxed == best.1) {
        if passages.len() < MOST_PASSAGES && !passages.iter().any(|has| has.contains(&message.text))
        {
            passages.push(&message.text);
        }
    }
    // Cutting first could leave half of a password.
    let text = secrets.mask(&passages.join(" "));
    Some(format!("the page says \"{text:.LONGEST_QUOTE$}\""))
}
