"""Word lists. They are data: `languages/` has a file for each language, and more for some areas of the product."""

import os
import re
import tomllib
from functools import cache

from contextguard.facts.text import fold

FOLDER = os.path.join(os.path.dirname(__file__), "languages")


@cache
def _languages(area: str) -> list[dict[str, str | list[str]]]:
    tables = []
    for name in sorted(os.listdir(FOLDER)):
        if name.split(".")[1:-1] == area.split():
            with open(os.path.join(FOLDER, name), "rb") as file:
                tables.append(tomllib.load(file))
    return tables


@cache
def words(name: str, area: str = "") -> frozenset[str]:
    """One list, in all languages together, folded."""
    lists = (table.get(name, []) for table in _languages(area))
    return frozenset(
        fold(word.strip()) for each in lists for word in (each.split(",") if isinstance(each, str) else each)
    )


def is_unspaced(word: str) -> bool:
    """Chinese and Japanese put no spaces around a word."""
    return "\u3005" <= word[0] <= "\ufaff"


@cache
def pattern(name: str, area: str = "") -> re.Pattern[str]:
    """Finds the list's words in folded text. Where a yes or no will do, `mentions` starts up quicker."""
    longest_first = sorted(words(name, area), key=lambda word: (-len(word), word))
    spaced = "|".join(re.escape(word) for word in longest_first if not is_unspaced(word))
    unspaced = [re.escape(word) for word in longest_first if is_unspaced(word)]
    return re.compile("|".join([rf"(?<!\w)(?:{spaced})(?!\w)"] * bool(spaced) + unspaced) or "(?!)")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _words("""
    a an the and or but of to in on at by for from with into onto as is are was were be been being am it its this
    that these those there here he she they we you i me my our your his her hers their them him us who whom which what
    when where while than then so if do does did has have had having will would can could shall may might also
    just very really about up out over per via each every any some s t d ll re ve m get gets got etc eg ie w because too
    actually basically simply others various several
    der die das den dem des ein eine einer einen einem eines und oder aber ist sind war wird werden im am an auf aus
    bei mit von vom zu zum zur für über um es er sie wir ich sich hat haben dass als auch wie wenn
    o os um uma uns umas de da das dos na nas nos em e ou é são foi ser que com por para pelo pela ao à às se ele ela
    seu sua el la los las un una y del al en con es le les du et est une dans pour sur
    и в во на с со к ко по из у о об от до за для при а но или что это как он она они мы я ты вы его ее их ей ему
    же ли бы был была было были есть то так уже еще
""")
# Characters that carry grammar, not meaning.
FUNCTION_CHARACTERS = "的了是在和与與及或也都就把被着著之这這那个個们們吗嗎呢吧啊"

NEGATION_WORDS = _words("""
    not no never none nobody nothing neither nor without cannot can't don't doesn't didn't won't isn't aren't wasn't
    shouldn't mustn't nicht nie niemals kein keine keinen keiner ohne não nunca nada sem nem jamais pas ningún
    не нет ни никогда нельзя без
""")
WITHOUT_WORDS = _words("without ohne sem без")
NEGATION_CJK = "[不没沒别別勿禁无無]|ない|ません|せず"

RULE_CUES = (
    r"\b(?:always|never|must|only|should|do not|don't|required?|prefers?|avoid|forbidden|immer|nie|niemals|muss|nur"
    r"|sempre|nunca|deve|apenas|всегда|никогда|нельзя|только|должн\w*|обязательно)\b"
    r"|必须|必須|务必|禁止|不要|不能|不许|一律|永远|只能|必ず|常に|べき"
)
# Words that start a further item, an exception or a condition within a clause.
JOINING_WORDS = "and but except unless until only und aber außer mas exceto salvo sauf pero и но кроме только"
# Words that start a reason, a time or a condition.
SUBORDINATORS = (
    "because since before after when if without weil wegen bevor wenn porque antes depois потому если перед после"
)
PREPOSITIONS = "to for in at from with on by near under gegen bei für em com para на в для с"
CURRENCIES = _words("USD EUR GBP JPY CNY RMB")
DECISION_CUES = (
    r"\b(?:decided?|decision|agreed|approved|chose|settled|entschieden|beschlossen|decidi\w*|решил\w*|решено"
    r"|договорил\w*)\b|决定|決定|确定|同意|決め"
)

_NUMBER_NAMES = """
    two second twice zwei dois duas два две двух | three third drei três три трех | four fourth vier quatro четыре
    | five fifth fünf cinco пять | six sixth sechs seis шесть | seven sieben sete семь | eight acht oito восемь
    | nine neun nove девять | ten zehn dez десять | eleven elf onze | twelve zwölf doze двенадцать
"""
_MONTH_NAMES = """
    january jan januar janeiro января январь | february feb februar fevereiro февраля февраль
    | march mar märz março марта март | april apr abril апреля апрель | mai maio мая май
    | june jun juni junho июня июнь | july jul juli julho июля июль | august aug agosto августа август
    | september sep sept setembro сентября сентябрь | october oct oktober outubro октября октябрь
    | november nov novembro ноября ноябрь | december dec dezember dezembro декабря декабрь
"""
_WEEKDAY_NAMES = """
    monday mondays mon montag montags понедельник понедельникам пн | tuesday tuesdays tue tues dienstag вторник
    вторникам вт | wednesday wednesdays wed mittwoch среда среду средам ср | thursday thursdays thu thur thurs donnerstag
    четверг четвергам чт | friday fridays fri freitag пятница пятницу пятницам пт | saturday saturdays sat samstag
    суббота субботу субботам сб | sunday sundays sun sonntag воскресенье воскресеньям вс
"""


def _numbered(groups: str, first: int) -> dict[str, str]:
    return {word: str(number) for number, group in enumerate(groups.split("|"), first) for word in group.split()}


MONTHS = _numbered(_MONTH_NAMES, 1)
WEEKDAYS = {word: f"weekday{number}" for word, number in _numbered(_WEEKDAY_NAMES, 1).items()}
# Words that are compared as the number or day that they name.
SPELLED = (
    _numbered(_NUMBER_NAMES, 2)
    | {"one": "1", "first": "1", "once": "1", "fifteen": "15", "twenty": "20", "thirty": "30", "hundred": "100"}
    | MONTHS
    | WEEKDAYS
)
