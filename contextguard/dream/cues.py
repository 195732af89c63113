"""How languages mark a lasting statement and a passing one: English, German, Portuguese, Russian, Chinese, Japanese."""

from contextguard.dream.lexicon import Cue, Lexicon

RULE = Cue(
    2.0,
    """
    always, never, must, mustn't, should, shouldn't, has/have to, need, needs, require, requires, required, may, only
    unless, don't, do/does not, doesn't, cannot, can't, won't, avoid*, allowed, forbidden, off limits, no exceptions
    at most, at least, no more than, rather than, instead of, rule, rules, policy, convention, by default, ever
    immer, nie, niemals, muss, müssen, darf, dürfen, soll, sollen, nur, grundsätzlich, ausschließlich, pflicht, regel
    höchstens, mindestens, kein, keine, keinen, braucht, brauchen, sempre, nunca, jamais, deve, devem, precisa*, só
    somente, apenas, tem que, proibid*, obrigatóri*, regra, no máximo, no mínimo, exige*, não pode*, nada de
    всегда, никогда, нельзя, только, должн*, должен, обязательно, нужно, надо, запрещ*, правил[оа], строго, никаких
    必须, 必須, 务必, 一律, 一定, 永远, 从不, 绝不, 禁止, 严禁, 不要, 不能, 不许, 不准, 不得, 不可, 只能, 只用, 只有, 只要
    需要, 都要, 都得, 要先, 得先, 统一, 默认, 规矩, 规则, 规定, 原则, 至少, 最多, 不超过, 否则, 才能, 才可
    (?<![刚方])才(?![发發知]), [^不一两几这那]只[^是], (?<![主重摘需将快想])要(?![求点了]), 别(?![的人处])
    必ず, 常に, 絶対, べき, 厳禁, 必要, 原則, ルール, 決まり, ないこと, ること, なければ, ないと, てはいけ, のみ, だけ, しか
    """,
)
HABIT = Cue(
    1.5,
    r"""
    every, each, whenever, usually, normally, daily, nightly, weekly, monthly, yearly, annually, quarterly, weekdays
    weekends, (?:mon|tues|wednes|thurs|fri|satur|sun)days, mornings, evenings, afternoons, a (?:day|week|month|year)
    per, any, anything, anyone, whatever, everywhere, everything (?:that|under|in|about), across all
    jede[rnms]?, (?:mon|diens|donners|frei|sams|sonn)tags, mittwochs, täglich, monatlich, jährlich, pro
    toda, todo, todas as, todos os, cada, qualquer, por (?:dia|semana|mês|ano), às/aos \w+s
    кажд*, люб(?:ой|ые|ом|ая|ое|ую|ых), обычно, ежедневн*, ежемесячн*, еженедельн*, по \w+[ая]м, раз в
    每, 所有, 任何, 凡是, 平时, 通常, 一般, 固定, 长期, 周末, 工作日, (?<!大家)都(?![没已在])
    毎, いつも, すべて, 全て, 場合, ときは, 時は, 際は, 平日, 定休
    """,
)
STANCE = Cue(
    2.0,
    """
    prefer, prefers, preference, dislikes, hate, hates, loves, wants, expects, insists, would rather, allergic, allergy
    likes [a-z]+, favou?rite, vegetarian, vegan, goes by, call (?:me|him|her|them), birthday, timezone, time zone
    pronouns, remember, mag, möchte, bevorzugt, hasst, lieber, allergisch, geburtstag, prefere, gosta, odeia, detesta
    quer, alérgic*, aniversário, предпочита*, любит, хочет, просит, терпеть, ненавидит, аллерг*, день рождения, запомни*
    喜欢, 喜歡, 讨厌, 偏好, 习惯, 希望, 要求, 不爱, 反感, 过敏, 生日, 时区, 记住, 忌, 好き, 好む, 嫌, 苦手, アレルギー
    誕生日, てほしい, 覚えて
    """,
)
CHANGE_VERBS = (
    "raised/lowered/bumped/changed/switched/moved/moves/migrated/renamed/upgraded/downgraded/increased/reduced"
    "/extended/shortened/updated/rescheduled"
)
CHANGE = Cue(
    2.0,
    rf"""
    from (?:now on|today|next \w+), going forward, no longer, anymore, any more, for good, permanently, is/are/be now
    now (?:\w+s|go|live|use|run), {CHANGE_VERBS} (?:\S+ ){{0,6}}to, is/are set to, went (?:up|down) to, replaces, as of
    effective, correction, we've/have/has (?:stopped|dropped|switched), ab (?:sofort|jetzt|heute), künftig, nicht mehr
    jetzt, geändert, erhöht, umgestellt, a partir de, de agora em diante, agora, passa/passou/passam a, mudou, subiu/baixou para
    não \w+ mais, теперь, отныне, впредь, больше не, с сегодняшнего, перешли/перешел/перешла на, перееха*, повышен[аоы]?
    以后, 以後, 今后, 今後, 从今, 起改, 往后, 不再, 改为, 改成, 改到, 改用, 改由, 换成(?!了), 换到, 换用, 调到, 调整为, 涨到
    降到, 迁到, 提高到, 降低到, [上下]调[到为至], 现在是, これから, 以降, に変更, に変わ, に移行, に切り替, になった, 値上げ
    """,
    pattern=r":[* ]*now\b",
)
DECISION = Cue(
    1.5,
    r"""
    decided, decision, agreed, settled, chose, picked \w+ over, we went with, lesson, lessons, learned, gotcha
    root cause, signed, promised, owe, owes, beschlossen, entschieden, vereinbart, versprochen, decidi*, combinad*
    prometi, решили, решено, договорились, обещал, подписали, 决定, 決定, 约定, 定了, 确定, 教训, 经验, 答应, 签了, 欠
    決め, 約束, 教訓, ことにした, 方針
    """,
)
STATE = Cue(
    1.0,
    r"""
    is, are, isn't, aren't, has, live, lives, belong, belongs, owns, works, run, runs, use, uses, goes, go, get, gets
    stay, stays, means, take, takes, pay, pays, cost, costs, listens, holds, come, comes, does, handles, keeps
    ist, sind, hat, liegt, liegen, wohnt, gehört, läuft, wird, werden, gilt, kostet, beträgt, é, são, fica, ficam, tem
    mora, vai, vão, custa, não [a-zà-ú]+(?:a|e|am|em), [а-я]{2,}(?:ем|им|ет|ит|ют|ут|[ая]т)(?:ся)?
    是(?![^，。]*的\W*$), 叫, 位于, 放在, 存在, 存到, 住在, 负责, 属于, (?<![散开例等一待])会, 由, 按, 走, 不(?![了错到过知太大是少好])
    である, 担当, にある, です, は[^。]*[るうくすつむいだ]\W*$
    """,
    # A dash for "is", as in Russian, or an English verb in the third person right after the subject.
    pattern=r" — \w|^(?:the )?[a-z]+(?<!ed) [a-z]{2,}[^\Wsu]s [a-z]",
)
NEVER_DONE = Cue(1.0, r"не [а-я]+(?:ем|им|ет|ит|ют|ут|[ая]т)(?:ся)?")
REASON = Cue(
    1.0,
    """
    because (?!of )[a-z]+, since, so, otherwise, which is why, if, when, once, until, before, weil, sonst, deshalb, wenn
    bevor, porque, senão, por isso, quando, antes de, потому, поэтому, иначе, если, даже, 因为, 所以, 不然, 如果, 免得
    之前, 之后, 为止, 条件, 就会, ので, ため, から、, なら, 前に
    """,
)
REFERENCE = Cue(
    1.5,
    """
    account, contract, licen[cs]e, policy number, address, phone, contact, port, endpoint, budget, limit, threshold
    minimum, maximum, deadline, rate, discount, konto, kundennummer, vertrag*, adresse, ansprechpartner*, frist, conta
    contrato, endereço, contato, prazo, limite, договор*, адрес, телефон, контакт, порт, лимит, ставка, тариф
    账号, 帐号, 编号, 合同, 地址, 电话, 联系人, 端口, 预算, 上限, 额度, 阈值, 截止, 番号, 契約, 住所, 連絡先, ポート, 予算, 期限
    """,
    pattern=r"@[\w-]+\.\w|\.[\w-]+\.[a-z]{2,}\b|\.\d{1,3}\.\d{1,3}\.\d|://",
    numeric=r"\b\d{3}[- ]\d{4}\b|\+\d[\d -]{8}",
)
_MONTHS = "jan|feb|fev|m[aä]r|a[pb]r|ma[iy]|ju[nl]|a[ug][go]|se[pt]|o[ck]t|out|nov|de[cz]|янв|фев|мар|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек"
DUE_DATE = Cue(
    2.5,
    r"expires, \d+ ?月 ?(?:\d+ ?[日号]|底|末) ?(?:前|之前|以前|到期|截止|まで), 到期, 有効期限",
    numeric=r"\b(?:by|due|before|until|expires?|renews?|on|bis|zum|am|até|vence|до|к|истека\w+)\b[^.;]{0,12}?"
    rf"(?:\d{{4}}-\d\d-\d\d|\d\d?\.? (?:de )?(?:{_MONTHS})|\b(?:{_MONTHS})\w* \d|\d\d?[./]\d\d?[./]\d)",
)

PAST = Cue(
    -1.5,
    r"""
    was, were, wasn't, had, did, didn't, went, got, came, took, said, told, sent, ran, made, found, left, saw, gave
    wrote, brought, bought, thought, lost, met, sold, spent, broke, fell, held, rang, forgot, ate, drove, threw, woke
    wouldn't, couldn't, weren't, began, caught, built, sat, reran, rewrote, (?!(?:need|speed|feed|seed|indeed|hundred|shed|bed|red|embed)$)[a-z]+ed
    war, waren, hatte, wurde, wurden, kam, ging, gab, stand, blieb, blieben, rief, fiel, fand, bekam, sagte, fragte
    (?:ab|an|auf|aus|ein)?ge(?!hör|nüg|bühr|danken|winn|fahren)[a-zäöü]{4,}en, vergessen, verloren, (?:ab|an|auf|aus|ein|nach|vor|zu)?ge[a-zäöüß]{3,}t
    [a-zäöü]{3,}iert, foi, foram, estava, fiz, fez, veio, teve, deu, [a-zà-ú]{3,}(?:ou|ei|aram|eram|iram|iu)
    был[аио]?, [а-я]{2,}(?:[аяиеыу]л[аио]?(?:с[ья])?|ел|шл[аио]|[зсг]ли), [а-я]{3,}(?:[ае]но|аны|ены)
    (?<![为除不受得])了, 已经?, 完[毕成], (?:[っしいんきれえめけ][ただ]|済み?|完了|中)\W*$
    """,
    # There a past participle is a present passive or an adjective, and says how things are done.
    unless_after="is are be get gets not isn't aren't now a an the with never always only stays stay",
)
SOON = Cue(
    -2.5,
    """
    today, today's, tonight, tomorrow*, yesterday*, this (?:morning|afternoon|evening|time|one|once|week|[a-z]+day)
    last night, so far, for/right/just now, at the moment, meanwhile, all (?:day|morning|afternoon), temporarily, heute, morgen, gestern
    vorerst, gerade, hoje, amanhã, ontem, por enquanto, сегодня, завтра*, вчера*, пока, временно, сейчас
    今日(?!起|から), (?<!从)今天(?!起|开始), 明天, 明早, 明日, 昨天, 昨日, 昨晚, 今晚, 今早, 今朝, 今夜, 本日, 刚才, 刚刚, 这次
    这回, 本周, 暂时, 临时, 待会, 等会, 一会儿, 晚点, 今回, 今週, とりあえず, 一時的
    """,
    unless_after="from of ab de",
)
PROGRESS = Cue(
    -1.0,
    r"""
    again, still, yet, already, fine, ok, okay, done, green, stuck, failed, failing, failures, passed, pending, waiting
    retry, nothing, seem, seems, feel, feels, look, looks, apparently, someone, somebody, i'll, she'll, he'll, we'll
    is/are (?:now )?(?:quiet|slow|down|up|red|back|busy|late|ready|broken|empty|full|sick|away|offline)
    is/are/am/i'm/she's/he's/we're/they're (?:now |still |also )?(?!\w*thing|morning|evening|staging|billing)\w{2,}ing
    lunch, dinner, coffee, weather, rain*, thanks, lol, haha, noch, wieder, schon, erledigt, ainda, já, de novo
    ничего, снова, опять, кажется, готово, наконец, ждет, ждем, кофе, 还没, 还在, 还得, 又, 正在, 正常, 没有, 好像, 估计, 预计
    等待, 哈哈, 有点, 不错, 觉得, 吃的, まだ, また, 待ち, なし, らしい, 様子
    """,
    pattern=r"[\U0001f300-\U0001faff\u2600-\u27bf]|!\W*$",
)
# An idea, a question or a trial: not yet how things are.
DOUBT = Cue(
    -1.5,
    """
    maybe, might, perhaps, probably, whether, what if, wonder*, suggest*, propos*, consider, considering, thinking
    not sure, tried, trying, vielleicht, ob, vorschlag, talvez, может быть, возможно, наверное, ли, предлага*, предлож*
    可能, 也许, 要不要, 能不能, 是否, 考虑, 建议, 不知道, かも, 検討
    """,
    pattern=r"\?",
)
# A note to self about the next step, as a sentence opens.
ERRAND = Cue(
    -3.0,
    "",
    pattern=r"^\W*(?:(?:i |we )?(?:still )?(?:need to|should probably|going to|about to|will)\b|todo\b|next\b|continue\b"
    r"|(?:working|looking|waiting|checking|running|trying|investigating|starting) |(?:error|warning|fatal|present)\W*:"
    r"|(?:надо|нужно) \w+ть\b)",
)
READING = Cue(
    -1.0,
    r"\d ?(?:分钟|秒|件|条|次|个|個)",
    numeric=r"(?<![\d:])\d\d?:\d\d|#\d+|\d ?(?:ms|[kmg]b|гб|min|minutes)(?![a-z])|\d/\d|\d\.\d+%|\([+-]\W?\d"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{4,}\b",
)

LASTING = frozenset({RULE, HABIT, STANCE, CHANGE, DECISION, STATE, NEVER_DONE, REASON, REFERENCE, DUE_DATE})
SENTENCE = Lexicon(*LASTING, PAST, SOON, PROGRESS, DOUBT, ERRAND, READING)

LASTING_HEADING = Cue(
    1.5,
    """
    decisions?, lessons?, learn*, preferences?, rules?, conventions?, remember, facts?, takeaways?, durable
    config*, contacts?, people, решени*, правила, выводы, entscheid*, decis*, 决定, 决策, 教训, 经验, 偏好, 规则, 结论, 配置, 学び
    """,
)
PASSING_HEADING = Cue(
    -1.5,
    """
    heartbeats?, status, stats, metrics, eod, checkins?, check ins?, health, debug*, next steps, progress, load test*
    心跳, 巡检, 状态, ハートビート, 定時, 巡回
    """,
)
# Under these, a line means the opposite of what it says, or is only a thought.
CONTRARY_HEADING = Cue(
    0,
    """
    never, don'?ts?, do not, not to, avoid, forbidden, rejected, deprecated, obsolete, outdated, ideas?, options, proposals?
    myths?, нельзя, запрещено, идеи, verboten, ideen, proibido, ideias, 禁止, 不要, 否决, 废弃, 想法, 备选, 却下
    """,
)
# Labels and headings that introduce any statement, and so name no subject.
GENERIC_LABEL = Cue(
    0,
    """
    notes?, nb, fyi, important, reminder, todo, lessons?, rules?, decisions?, decided, updates?, ideas?, tips?, facts?
    fix, change, outcome, warning, why, preferences?, gotcha, remember, correction, user, assistant, result, misc, other, session, log, summary
    morning, afternoon, evening, важно, правило, заметка, разное, утро, вечер, wichtig, hinweis, sonstiges, importante
    nota, 注意, 重要, 提醒, 教训, 规则, 决定, 备注, 结论, 杂事, 其他, 上午, 下午, 晚上, メモ
    """,
)
