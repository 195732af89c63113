"""How languages mark a lasting statement and a passing one: English, Chinese, Japanese, Russian, German, Portuguese.

Each cue is a weight and words. Words of scripts with spaces match whole, or as a prefix when they end in `*`.
"""

import re
from typing import NamedTuple

from contextguard.facts.text import CJK


class Cue(NamedTuple):
    weight: float
    pattern: re.Pattern[str]


def cue(weight: float, words: str, *patterns: str) -> Cue:
    entries = [entry.strip() for entry in re.split(r"[,\n]", words) if entry.strip()]
    unspaced = [entry for entry in entries if re.search(f"[{CJK}]", entry)]
    spaced = "|".join(entry.replace("*", r"\w*") for entry in entries if entry not in unspaced)
    return Cue(weight, re.compile("|".join(filter(None, [spaced and rf"\b(?:{spaced})\b", *unspaced, *patterns]))))


RULE = cue(
    2.0,
    """
    always, never, must, mustn't, should, shouldn't, has to, have to, needs?, requires?, required, may, only, unless
    don't, do not, doesn't, does not, cannot, can't, won't, avoid*, allowed, forbidden, off.limits, no exceptions
    at most, at least, no more than, rather than, instead of, rules?, policy, convention, by default, ever
    immer, nie, niemals, muss, müssen, darf, dürfen, soll, sollen, nur, grundsätzlich, ausschließlich, pflicht, regel
    höchstens, mindestens, keine?, braucht, sempre, nunca, jamais, deve, devem, precisa*, só, somente, apenas, tem que
    proibid*, obrigatóri*, regra, no máximo, no mínimo, exige*, não pode*, nada de
    всегда, никогда, нельзя, только, должн*, должен, обязательно, нужно, надо, запрещ*, правил[оа], строго, никаких
    必须, 必須, 务必, 一律, 一定, 永远, 从不, 绝不, 禁止, 严禁, 不要, 不能, 不许, 不准, 不得, 不可, 只能, 只用, 只有, 只要
    需要, 都要, 都得, 要先, 得先, 统一, 默认, 规矩, 规则, 规定, 原则, 至少, 最多, 不超过, 否则, 才能, 才可
    必ず, 常に, 絶対, べき, 厳禁, 不可, 必要, 原則, ルール, 決まり, ないこと, ること, なければ, ないと, てはいけ, のみ, だけ, しか
    """,
    r"(?<![刚方])才(?![发發知])|[^不]只[^是]|(?<![主重摘需将快想])要(?![求点了])|别(?![的人处])",
)
HABIT = cue(
    1.5,
    """
    every, each, whenever, usually, normally, daily, weekly, monthly, yearly, annually, quarterly, weekdays, weekends
    (?:mon|tues|wednes|thurs|fri|satur|sun)days, mornings, evenings, afternoons, a (?:day|week|month|year), per, any
    anything, anyone, whatever, everywhere, jede[rnms]?, (?:mon|diens|donners|frei|sams|sonn)tags, mittwochs, täglich
    monatlich, jährlich, pro, toda, todo, todas as, todos os, cada, qualquer, por (?:dia|semana|mês|ano), [àa]os? \\w+s
    кажд*, люб(?:ой|ые|ом|ая|ое|ую|ых), обычно, ежедневн*, ежемесячн*, еженедельн*, по \\w+[ая]м, раз в
    每, 所有, 任何, 凡是, 平时, 通常, 一般, 固定, 长期, 周末, 工作日, 毎, いつも, すべて, 全て, 場合, ときは, 時は, 際は, 平日, 定休
    """,
    r"都(?![没已在])",
)
STANCE = cue(
    2.0,
    """
    prefers?, preference, likes, dislikes, hates, loves, wants, expects, insists, would rather, allergic, allergy
    favou?rite, vegetarian, vegan, goes by, call (?:me|him|her|them), birthday, time ?zone, pronouns, remember
    mag, möchte, bevorzugt, hasst, lieber, allergisch, geburtstag, prefere, gosta, odeia, detesta, quer, alérgic*
    aniversário, предпочита*, любит, хочет, просит, терпеть, ненавидит, аллерг*, день рождения, запомни*
    喜欢, 喜歡, 讨厌, 偏好, 习惯, 希望, 要求, 不爱, 反感, 过敏, 生日, 时区, 记住, 忌, 好き, 好む, 嫌, 苦手, アレルギー
    誕生日, てほしい, 覚えて
    """,
)
CHANGE = cue(
    2.0,
    """
    from now on, from today, going forward, no longer, any ?more, for good, permanently, (?:is|are|will be) now
    now (?:\\w+s|go|live|use|run), (?:raised|lowered|bumped|changed|switched|moved|migrated|renamed|upgraded) (?:\\w+ )?(?:\\w+ )?to
    (?:increased|reduced|set|updated) to, replaces, as of, effective, correction
    ab sofort, ab jetzt, künftig, nicht mehr, jetzt, geändert, erhöht, umgestellt, a partir de, de agora em diante
    agora, passa a, passou a, passam a, mudou, não \\w+ mais, теперь, отныне, впредь, больше не, переш[ле]* на, перееха*
    以后, 以後, 今后, 今後, 从今, 起改, 往后, 不再, 改为, 改成, 改到, 改用, 改由, 换成, 换到, 换用, 调到, 调整为, 涨到, 降到, 迁到, 现在是
    これから, 以降, に変更, に変わ, に移行, に切り替, になった, 値上げ
    """,
    r"[:：][* ]*now\b",
)
DECISION = cue(
    1.5,
    """
    decided, decision, agreed, settled, chose, lessons?, learned, gotcha, root cause, signed, promised, owe
    beschlossen, entschieden, vereinbart, versprochen, decidi*, combinad*, prometi, решили, решено, договорились
    обещал, подписали, 决定, 決定, 约定, 定了, 确定, 教训, 经验, 答应, 签了, 欠, 決め, 約束, 教訓, ことにした, 方針
    """,
)
STATE = cue(
    1.0,
    """
    is, are, isn't, aren't, has, lives?, belongs?, owns, works, runs, uses?, goes, go, gets?, stays?, means, takes?
    pays?, costs?, listens, holds, comes?, ist, sind, hat, liegt, liegen, wohnt, gehört, läuft, wird, werden, gilt, é, são
    fica, ficam, tem, mora, vai, vão, 是, 叫, 位于, 放在, 存在, 存到, 住在, 负责, 属于, 会, 由, 按, 走, である, 担当, にある, です
    """,
    r"\b[а-я]{2,}(?:[аяеу]ем|[её]м|им|[аяеу]ет|[её]т|ит|ют|ут|[ая]т)(?:ся)?\b|\w — \w|は[^。]*[るうくすつむいだ]\W*$",
    r"\bне [а-я]+(?:[её]м|им|[её]т|ит|ют|ут|[ая]т)(?:ся)?\b|\bnão [a-zà-ú]+(?:a|e|am|em)\b|不(?![了错到过知太大是少好])",
)
REASON = cue(
    1.0,
    """
    because, since, so, otherwise, which is why, if, when, once, until, before, weil, sonst, deshalb, wenn, bevor, porque
    senão, por isso, quando, antes de, потому, поэтому, иначе, если, даже, 因为, 所以, 不然, 如果, 免得, 之前, 之后, 为止
    条件, 就会, ので, ため, から、, なら, 前に
    """,
)
REFERENCE = cue(
    1.5,
    """
    account, contract, licen[cs]e, policy number, address, phone, contact, port, endpoint, budget, limit, threshold
    minimum, maximum, deadline, rate, discount, konto, kundennummer, vertrag*, adresse, ansprechpartner*, frist, conta
    contrato, endereço, contato, prazo, limite, договор*, адрес, телефон, контакт, порт, лимит, ставка, тариф
    账号, 帐号, 编号, 合同, 地址, 电话, 联系人, 端口, 预算, 上限, 额度, 阈值, 截止, 番号, 契約, 住所, 連絡先, ポート, 予算, 期限
    """,
    r"\w@[\w-]+\.\w|\b[a-z][\w-]*\.[\w-]+\.[a-z]{2,}\b|\b\d{1,3}(?:\.\d{1,3}){3}\b",
)
_MONTHS = "jan|feb|fev|m[aä]r|a[pb]r|ma[iy]|ju[nl]|a[ug][go]|se[pt]|o[ck]t|out|nov|de[cz]|янв|фев|мар|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек"
DUE_DATE = cue(
    2.5,
    "",
    rf"\b(?:by|due|before|until|expires?|renews?|on|bis|zum|am|até|vence|до|к|истека\w+)\b[^.;]{{0,12}}?"
    rf"(?:\d{{4}}-\d\d-\d\d|\d\d?\.? (?:de )?(?:{_MONTHS})|\b(?:{_MONTHS})\w* \d|\d\d?[./]\d\d?[./]\d)",
    r"\d+ ?月 ?(?:\d+ ?[日号]|底|末) ?(?:前|之前|以前|到期|截止|まで)|到期|有効期限|\bexpires\b",
)

_IRREGULAR = (
    "was|were|wasn't|had|did|didn't|went|got|came|took|said|told|sent|ran|made|found|left|saw|gave|wrote|brought"
    "|bought|thought|lost|met|sold|spent|broke|fell|held|rang|forgot|ate|drove|threw|woke|began|caught|built|re\\w?ran"
)
# A past participle after a form of "be" or "get" is a present passive, and says how things are done.
_NOT_PASSIVE = "".join(
    f"(?<!{word} )"
    for word in ("is", "are", "be", "get", "gets", "not", "n't", "now", "a", "the", "with", "never", "always", "only")
)
PAST = cue(
    -1.5,
    "war, waren, hatte, wurde, wurden, kam, ging, gab, foi, foram, estava, fiz, fez, veio, teve, deu, был[аио]?",
    rf"{_NOT_PASSIVE}\b(?:{_IRREGULAR}|(?!need|speed|feed|seed|indeed|hundred|shed|bed|red)[a-z]+ed)\b",
    r"\b(?:ab|an|auf|aus|ein|nach|vor|zu)?ge[a-zäöüß]{3,}t\b|\b[a-zäöü]{3,}iert\b|\b[a-zà-ú]{3,}(?:ou|ei|aram|eram|iram|iu)\b",
    r"\b[а-я]{2,}(?:[аяиеыу]л[аио]?(?:с[ья])?|[её]л|шл[аио])\b|\b[а-я]{3,}(?:[ае]но|аны|ены)\b",
    r"(?<![为除不受得])了|已经?|完[毕成]|(?:[っしいんきれえめけ][ただ]|済み?|完了|中)\W*$",
)
SOON = cue(
    -2.5,
    """
    (?<!from )today, tonight, tomorrow*, yesterday*, this (?:morning|afternoon|evening|time|one|week), last night, so far
    for now, right now, just now, at the moment, meanwhile, later today, all (?:day|morning|afternoon)
    heute, morgen, gestern, vorerst, gerade, hoje, amanhã, ontem, por enquanto, (?<!с )сегодня*, завтра*, вчера*, пока
    今日(?!起|から), 明天, 明早, 明日, 昨天, 昨日, 昨晚, 今晚, 今早, 今朝, 今夜, 本日, 刚才, 刚刚, 这次, 这回, 本周, 暂时
    待会, 晚点, 今回, 今週, とりあえず
    """,
    r"(?<!从)今天(?!起|开始)",
)
PROGRESS = cue(
    -1.0,
    """
    again, still, yet, already, fine, ok, okay, done, green, stuck, failed, passed, pending, waiting, retry, nothing
    probably, maybe, might, seems?, feels?, looks?, apparently, someone, somebody, i'll, she'll, he'll, we'll, lunch
    dinner, coffee, weather, rain*, thanks, lol, haha, noch, wieder, schon, erledigt, vielleicht, ainda, já, de novo
    talvez, ничего, снова, опять, кажется, готово, наконец, 还没, 还在, 还得, 又, 正在, 正常, 没有, 好像, 可能, 估计, 预计, 等待
    哈哈, まだ, また, 待ち, なし, かも, らしい, 様子
    """,
    r"[\U0001f300-\U0001faff\u2600-\u27bf]|[?？!！]\W*$",
)
READING = cue(
    -1.0,
    "",
    r"(?<![\d:])\d\d?:\d\d|#\d+|\d ?(?:ms|[kmg]b|гб|min|minutes|分钟|秒|件|条|次|个|個)(?![a-z])|\d/\d|\d\.\d+%|[(（][+-]\W?\d"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{4,}\b",
)

LASTING = (RULE, HABIT, STANCE, CHANGE, DECISION, STATE, REASON, REFERENCE, DUE_DATE)
PASSING = (PAST, SOON, PROGRESS, READING)

LASTING_HEADING = cue(
    1.5,
    """
    decisions?, lessons?, learn*, preferences?, rules?, conventions?, remember, facts?, takeaways?, durable
    config*, contacts?, people, решени*, правила, выводы, entscheid*, decis*, 决定, 决策, 教训, 经验, 偏好, 规则, 结论, 配置, 学び
    """,
)
PASSING_HEADING = cue(
    -1.5,
    "heartbeats?, status, stats, metrics, eod, check.?ins?, health, debug*, 心跳, 巡检, 状态, ハートビート, 定時, 巡回",
)
# Labels that introduce any statement, and so name no subject.
GENERIC_LABEL = cue(
    0,
    """
    notes?, nb, fyi, important, reminder, todo, lessons?, rules?, decisions?, decided, updates?, ideas?, tips?, facts?
    warning, why, preferences?, gotcha, remember, correction, user, assistant, важно, правило, заметка, wichtig, hinweis
    importante, nota, 注意, 重要, 提醒, 教训, 规则, 决定, 备注, 结论, メモ
    """,
)
SESSION_LABEL = cue(-4, "", r"^\W*(?:session(?: id| key)?|source|assistant|status|tokens?\b[^:]*|context)\W*:")
