// Recognising a login form, the way to it, and what it says when it refuses.

const LOG_IN = /^(log ?in|sign ?in|log ?on|sign ?on)\b|登录|登陆|登入|登錄/i;
const NOT_LOG_IN = /sign ?up|regist|creat|forgot|reset|\bwith\b|\bsso\b|history|logs?\b(?! ?[io]n)|注册|忘记|找回|退出|扫码|二维码|短信|验证码|微信|钉钉|第三方|日志|记录|历史/i;
const PASSWORD_TAB = /^(账号|帐号|账户|用户名)?(密码)?登[录陆]$|^(log ?in|sign ?in) with (a )?(password|e-?mail|username)|^password$/i;
const USERNAME = /user|login|account|e-?mail|phone|mobile|name|用户|账号|帐号|账户|帐户|工号|邮箱|手机/i;
const NOT_USERNAME = /search|captcha|verif|otp|code|tenant|company|搜索|验证码|租户|企业|公司/i;
const ERROR_BOX = "[role=alert], [aria-live], [class*=error], [class*=danger], [class*=invalid], [class*=alert], [class*=toast], [class*=message], [class*=warn], [id*=error], [id*=status]";
const REFUSAL = /invalid|incorrect|wrong|fail|denied|unable|locked|not (correct|valid|authori[sz]ed|match|found)|unauthori[sz]ed|correct \w+ and|错误|不正确|失败|不存在|锁定|无效|不能为空|正确的/i;

/**
 * @param {Element} field
 * @returns {string} everything that says what a field is for
 */
function purposeOf(field) {
  const attributes = ["name", "id", "autocomplete", "type"].map((name) => field.getAttribute(name) ?? "");
  return [...labelsOf(field), placeholderOf(field), ...attributes].join(" ");
}

/** @param {Element} element */
function isPressable(element) {
  if (["button", "link", "menuitem", "tab"].includes(roleOf(element)) || element.hasAttribute("onclick")) return true;
  const parent = parentOf(element);
  return styleOf(element).cursor === "pointer" && parent !== null && styleOf(parent).cursor !== "pointer";
}

/** @param {Element} element */
function captionOf(element) {
  return visibleTextOf(element) || nameOf(element) || (element.getAttribute("title") ?? "");
}

/**
 * @param {HTMLInputElement} password
 * @returns {{username: Element | undefined, submit: Element | undefined, score: number} | null}
 */
function loginAround(password) {
  const buttonsIn = (/** @type {Element} */ box) =>
    descendantsOf(box).filter((each) => isVisible(each) && isPressable(each) && roleOf(each) !== "tab");
  const saysLogIn = (/** @type {Element} */ each) => LOG_IN.test(captionOf(each)) && !NOT_LOG_IN.test(captionOf(each));
  const follows = (/** @type {Element} */ each, /** @type {Element[]} */ order) => order.indexOf(each) > order.indexOf(password);
  const submits = (/** @type {Element} */ each) => each.matches("button:not([type=button], [type=reset]), [type=submit], [type=image]");
  // A dialog may keep its buttons outside its form.
  const box =
    closestWhere(password, (each) => {
      const order = descendantsOf(each);
      const after = buttonsIn(each).filter((button) => follows(button, order));
      return after.some((button) => saysLogIn(button) || (submits(button) && captionOf(button) !== ""));
    }) ?? document.body;
  const order = descendantsOf(box);
  const own = password.form && order.includes(password.form) ? descendantsOf(password.form) : order;
  const around = password.form && !order.includes(password.form) ? descendantsOf(password.form) : own;
  const fields = around.filter((each) => each instanceof HTMLInputElement).filter((each) => isVisible(each));
  const texts = fields.filter((each) => ["text", "email", "tel", "number"].includes(each.type) && !each.disabled);
  // Registering and changing a password take two password fields, and other forms take many fields.
  if (fields.filter((each) => each.type === "password").length > 1 || texts.length > 4) return null;
  const before = texts.filter((each) => !follows(each, around) && !NOT_USERNAME.test(purposeOf(each).replace(/user.?code/i, "user")));
  const buttons = buttonsIn(box).filter((button) => follows(button, order));
  const plain = buttons.filter((button) => !NOT_LOG_IN.test(captionOf(button)) && captionOf(button) !== "");
  const submit = buttons.find(saysLogIn) ?? plain.find(submits);
  const isNew = password.autocomplete === "new-password" || (!submit && buttons.some(submits));
  return {
    username: before.findLast((each) => USERNAME.test(purposeOf(each))) ?? before.at(-1),
    submit,
    score: (submit && saysLogIn(submit) ? 2 : 0) - (isNew ? 1 : 0),
  };
}

/** @returns {{username: number | null, password: number, submit: number | null, signature: string, sure: boolean} | null} */
function findLoginForm() {
  const passwords = descendantsOf(document)
    .filter((each) => each instanceof HTMLInputElement)
    .filter((each) => each.type === "password" && !each.disabled && isVisible(each));
  const forms = passwords.flatMap((password) => {
    const form = loginAround(password);
    return form ? [{ ...form, password }] : [];
  });
  const best = forms.sort((one, other) => other.score - one.score)[0];
  if (!best) return null;
  const words = (/** @type {Element | undefined} */ field) =>
    field ? (labelsOf(field)[0] ?? (placeholderOf(field) || field.getAttribute("name"))) : "";
  return {
    username: best.username ? handleOf(best.username) : null,
    password: handleOf(best.password),
    submit: best.submit ? handleOf(best.submit) : null,
    signature: [words(best.username), words(best.password), best.submit ? captionOf(best.submit) : ""].join("|"),
    sure: best.score > 0,
  };
}

/** @returns {{handle: number, caption: string}[]} controls that may lead to the form, likeliest first */
function findLoginOpeners() {
  const scored = descendantsOf(document).flatMap((element) => {
    if (!isVisible(element) || !isPressable(element)) return [];
    const caption = captionOf(element);
    const linked = /(^|\/)(log-?in|sign[-_]?in)(\.\w+)?\/?($|\?)/i.test(element.getAttribute("href") ?? "");
    const named = caption.length <= 30 && LOG_IN.test(caption) && (linked || !NOT_LOG_IN.test(caption.replace(/[/|] ?(注册|sign ?up|register)/i, "")));
    const score = PASSWORD_TAB.test(caption) ? 2 + caption.length / 100 : Number(named) + Number(linked) / 2;
    const submits = element.matches("form [type=submit], form button:not([type=button])");
    return score > 0 ? [{ handle: handleOf(element), caption, score: submits ? score / 10 : score }] : [];
  });
  return scored.sort((one, other) => other.score - one.score).slice(0, 4);
}

/** @returns {{text: string, boxed: boolean, refusal: boolean}[]} each short passage that the page shows */
function pageMessages() {
  return descendantsOf(document).slice(0, 5000).flatMap((element) => {
    if (!childNodesOf(element).some((child) => child instanceof Text && child.data.trim()) || !isVisible(element)) return [];
    const text = excerpt(visibleTextOf(element), 240);
    if (!text || element.closest("button, label, a, select")) return [];
    return [{ text, boxed: closestWhere(element, (each) => each !== document.body && each.matches(ERROR_BOX)) !== null, refusal: REFUSAL.test(text) }];
  });
}
