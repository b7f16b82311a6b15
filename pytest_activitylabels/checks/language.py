"""The `language` flag is raised on a label that is in the language of neither its instruction nor its prompt.

A language is told from scripts, letters, endings and common words. The libraries that do this are slow to load, or
need a compiler on common platforms.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Annotated, NamedTuple

import regex
from pydantic import AfterValidator

from .base import Check, Finding, LabelContext, Outcome
from .scene import Scene, rules_of, scene_of
from .text import folded, words_of


class Language(NamedTuple):
    code: str
    script: str
    words: str = ""
    spelling: str = ""
    """This pattern matches few words of other languages."""


LANGUAGES = {
    "English": Language(
        "en",
        "Latin",
        "a about after all an and are as at be before by can could do does for found from has have how i if in into is"
        " it its let me my new no not of on out over should that the their there this to two up was we were what when"
        " which who why will with without would you your",
        r"..(?:ed|ly|ness|ght)$|...ing$|^wh",
    ),
    "German": Language(
        "de",
        "Latin",
        "aber als am an auf aus bei beim bereits das dass dem den der des die drei durch ein eine einem einen einer es"
        " für hat ich im in ist kann kein keine mein meine meinen mit nach nicht noch nur oder sich sind um und vom von"
        " vor war warum was werden wie wird wurde wurden zu zum zur zwei",
        r"[äöüß]|..(?:ung|ungen|keit|heit|lich|isch|iert)(?:e[nrs]?)?$|^ge...+(?:en|[^snc]t)$",
    ),
    "Spanish": Language(
        "es",
        "Latin",
        "a al como con cómo de del dos el en es esta este está fue ha hay la las lo los me mi más no para pero por"
        " puedo que qué se sin sobre son su sus tres un una y ya",
        r"[ñáéíóú]|..(?:ad[oa]s?|idos?|ando|iendo|dad|ones)$",
    ),
    "French": Language(
        "fr",
        "Latin",
        "a à au aucun aucune aux avec ce ces cette comment dans de des deux du elle en est et faut il je la le les ma"
        " mes mon ne ou par pas plus pour pourquoi quel quels que qui sans se son sont sur trois un une été",
        r"[àâçèéêëîôùûœ]|^(?:[cdjlns]|qu)'..|..(?:eaux?|eux|ez)$",
    ),
    "Italian": Language(
        "it",
        "Latin",
        "a ai al alla che come con da dal dei del della delle di e è gli ha i il in la le lo ma mi nel nella non per"
        " perché più senza si sono stato stati su sul tre un una uno",
        r"[àèìòù]$|^(?:l|un|[dn]?[ae]ll)'..|..(?:zion[ei]|at[oi]|(?<!d)ata|it[oi]|ggio|etto|arsi)$",
    ),
    "Portuguese": Language(
        "pt",
        "Latin",
        "a ao as com como da das de do dois dos e em está eu foi mais meu minha na nas no nos não o os para pelo por"
        " que se sem sobre são um uma é",
        r"[ãõçáâéêíóôú]|..(?:ad[oa]s?|idos?|ando|dade)$",
    ),
    "Dutch": Language(
        "nl",
        "Latin",
        "aan bij dat de die drie een en geen heeft het hoe ik in is kan met mijn naar niet nog om op te twee uit van"
        " voor waarom wat werd wordt zijn",
        r"ij[^aiou]|aa[^s]|^(?:op|aan|uit)?ge...+(?:en|[^snc]t|[^e]d)$",
    ),
    "Swedish": Language(
        "sv", "Latin", "att av de den det efter en ett från för har hur i inte jag med och om på som till är", "[åäö]"
    ),
    "Danish": Language(
        "da", "Latin", "af at de den det en er et for fra har hvordan i ikke jeg med og på til", "[æøå]"
    ),
    "Norwegian": Language(
        "no", "Latin", "av de den det en er et for fra har hvordan i ikke jeg med og på til", "[æøå]"
    ),
    "Finnish": Language("fi", "Latin", "ei että ja kanssa kuinka miksi miten mutta oli on ovat", "[äö]|..(?:ssa|nen)$"),
    "Polish": Language(
        "pl", "Latin", "czy dla do i jak jest na nie o od po przez się to w z za że", "[ąćęłńóśźż]|rz|cz|sz|..ych$"
    ),
    "Czech": Language("cs", "Latin", "a byl do jak je jsou k na není o od po pro s se v z za že", "[áčďéěíňřšťůýž]"),
    "Romanian": Language("ro", "Latin", "a cu cum de din este fost la nu o pe pentru se un în și", "[ăâîșțşţ]"),
    "Hungarian": Language("hu", "Latin", "a az egy hogy hogyan is meg nem van és", "[áéíóöőúüű]|sz|gy."),
    "Turkish": Language(
        "tr", "Latin", "bir bu da de değil ile için mi nasıl ne var ve yok", "[çğıöşü]|..(?:l[ae]r[ıi]n?|yor)$"
    ),
    "Indonesian": Language(
        "id",
        "Latin",
        "ada adalah apa bagaimana dan dari dengan di ini itu ke pada saya sudah telah tidak untuk yang",
        "...(?:kan|nya)$|^me(?:ng|ny)..",
    ),
    "Vietnamese": Language("vi", "Latin", "cho các có của không là trong và với", "[àáâãèéêìíòóôõùúýăđơưẠ-ỹ]"),
    "Russian": Language("ru", "Cyrillic", "и как что", "[ыэё]"),
    "Ukrainian": Language("uk", "Cyrillic", "та що як", "[єіїґ]"),
    "Chinese": Language("zh", "Han", spelling="[么麼吗嗎呢这這们們个请为没怎]"),
    "Japanese": Language("ja", "Han Hiragana Katakana", spelling="[ぁ-ヿ]"),
    "Korean": Language("ko", "Hangul"),
    "Arabic": Language("ar", "Arabic", spelling="[ةيك]"),
    "Persian": Language("fa", "Arabic", spelling="[پچژگکی]"),
    "Greek": Language("el", "Greek"),
    "Hebrew": Language("he", "Hebrew"),
    "Hindi": Language("hi", "Devanagari"),
    "Bengali": Language("bn", "Bengali"),
    "Tamil": Language("ta", "Tamil"),
    "Thai": Language("th", "Thai"),
}

_SCRIPTS = dict.fromkeys(script for language in LANGUAGES.values() for script in language.script.split())
_PLAIN_WORD = regex.compile(r"[^\w<{/@=-]*+([\p{L}\p{M}'’]++)(?:\W*$|(?<!\p{Latin}))", regex.V1)


class Signs(NamedTuple):
    """A word makes the languages of its script possible, and those whose words or spelling it matches likely."""

    possible: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()


@cache
def _written_in(script: str) -> dict[str, tuple[frozenset[str], re.Pattern[str]]]:
    return {
        name: (frozenset(language.words.split()), re.compile(language.spelling or "(?!)"))
        for name, language in LANGUAGES.items()
        if script in language.script.split()
    }


@cache
def _script_of(letter: str) -> str:
    return next((script for script in _SCRIPTS if regex.compile(rf"\p{{{script}}}", regex.V1).match(letter)), "unknown")


@lru_cache(maxsize=2**16)
def signs_of(word: str) -> Signs:
    """Code, paths, numbers and acronyms are signs of no language."""
    if not (plain := _PLAIN_WORD.match(word)) or (len(plain[1]) > 1 and plain[1].isascii() and plain[1].isupper()):
        return Signs()
    text = folded(plain[1]).strip("'")
    languages = _written_in(_script_of(text[:1]))
    likely = [name for name, (words, _) in languages.items() if text in words]
    likely = likely or [name for name, (_, spelling) in languages.items() if spelling.search(text)]
    return Signs(tuple(languages), tuple(likely))


def scores(words: Iterable[str]) -> Counter[str]:
    """Give a language one point for each word in its script, and one more for each word that makes it likely."""
    return Counter(name for word in words for names in signs_of(word) for name in names)


def languages_of(text: str) -> frozenset[str]:
    """Return the languages that a text may be in: many if it gives little away, and none if it has no words."""
    found = scores(words_of(text))
    latin = {name: found.pop(name) for name in _written_in("Latin") if name in found}
    best = _best(latin)
    # Text in any script may hold Latin names and code, and English may hold a foreign word.
    if found and len(best) == len(_written_in("Latin")):
        best = set()
    elif latin and latin["English"] + 1 >= max(latin.values()):
        best.add("English")
    return frozenset(best | _best(found))


def _best(found: Mapping[str, int]) -> set[str]:
    most = max(found.values(), default=0)
    return {name for name, score in found.items() if score == most}


_CLEAR_LEAD = 2
_ENGLISH = frozenset(["English"])
_SOURCE = "(?:user|customer|chat|conversation|thread|message|prompt|input|question|request)s?"
_SAME_LANGUAGE = re.compile(
    rf"\b(?:same language|{_SOURCE}(?:['’]s?)? (?:\w+ )?language|language (?:\w+ ){{0,3}}the {_SOURCE})\b"
)
_END_OF_A_SENTENCE = re.compile(r"(?<!e\.g)[.;!]\s|\n")
# After one of these words, the rest of a clause is no demand, as in "whatever the user's language" or "not English".
_SET_ASIDE = re.compile(
    r"(?:\b(?:regardless|irrespective|whatever|no matter|if|not|never|rather than|instead of)|n['’]t)\b[^,:]*"
)
_CONDITION = re.compile(r"\b(?:if|when|otherwise|unless|default\w*|fall\w* ?back|for example|e\.g|such as)\b")
_ENGLISH_ELSEWHERE = re.compile(r"\b(?:englis|ingl[eéê]s|anglais|engels|angielsk|англ)|英[語语文]|영어")


def _demand(given: str) -> str:
    """Read the check's setting, which is `prompt` or a language's name or code."""
    names = {key.lower(): name for name, language in LANGUAGES.items() for key in (name, language.code)}
    if (demand := (names | {"prompt": "prompt"}).get(given.lower())) is None:
        raise ValueError(f"must be `prompt`, or the name or code of one of {', '.join(LANGUAGES)} (found {given!r})")
    return demand


class WrongLanguage(Check):
    name, aspect, needs = "language", "meaning", ("step",)
    version = 2
    settings_type = Annotated[str, AfterValidator(_demand)]

    def __init__(self, settings: str | None = None) -> None:
        self._demand = settings
        wanted = {None: "the language of its instruction or prompt", "prompt": "the language of its prompt"}
        self.rule = f"is not in {wanted.get(settings, settings)}"

    def __call__(self, context: LabelContext) -> Outcome:
        if (scene := scene_of(context)) is None:
            return None
        rules = rules_of(context)
        # Most labels are in the language of their rules, which spares the reading of the whole step.
        by_default = not self._demand and not _wishes_in(rules).same_as_the_user
        if by_default and (own := _languages_in(rules)) and not _other_language(context.words, own, scene):
            return None
        allowed = _allowed(scene, self._demand, rules, context.examples)
        if not allowed or not (best := _other_language(context.words, allowed, scene)):
            return None
        wanted = " or ".join(sorted(allowed)) if len(allowed) < 4 else "the language of its prompt"
        return Finding(f"looks like {best}, not {wanted}")


def is_translated(label: str, scene: Scene) -> bool:
    """Say whether the label may be a translation of the step. Tools are taken to answer in English."""
    theirs = _spoken(scene)
    if (not theirs or "English" in theirs) and not _has_foreign(words_of(label), _ENGLISH):
        return False
    ours = languages_of(label)
    return (bool(theirs) and ours.isdisjoint(theirs)) or (bool(scene.calls) and "English" not in ours)


def _other_language(words: list[str], allowed: frozenset[str], scene: Scene) -> str | None:
    """Return the language that the words are clearly in, if it is not one of those allowed."""
    if not _has_foreign(words, allowed):
        return None
    found = scores(word for word in words if not _is_name(word, scene))
    best, most = max(found.items(), key=lambda it: it[1], default=("", 0))
    return best if most - max(found[name] for name in allowed) >= _CLEAR_LEAD else None


def _has_foreign(words: list[str], allowed: frozenset[str]) -> bool:
    """Most labels have no foreign word, and this test spares them the slower scoring."""
    return any(_is_foreign(word, allowed) for word in words)


@lru_cache(maxsize=2**16)
def _is_foreign(word: str, allowed: frozenset[str]) -> bool:
    return any(names and allowed.isdisjoint(names) for names in signs_of(word))


def _is_name(word: str, scene: Scene) -> bool:
    """A name or term that the label took from its prompt, such as La Paz or nginx, says nothing of its language."""
    return (word[0].isupper() and word in scene.text) or (not signs_of(word).likely and folded(word) in scene.lowered)


@lru_cache(maxsize=4096)
def _spoken(scene: Scene) -> frozenset[str]:
    """Return the languages of the user's messages and the assistant's intent."""
    return _languages_in("\n".join(scene.requests))


@lru_cache(maxsize=2**14)
def _allowed(scene: Scene, demand: str | None, rules: str, examples: tuple[tuple[str, str], ...]) -> frozenset[str]:
    """Return the languages that a label may be in, given the check's setting and the rules of the call."""
    if demand:
        return (_spoken(scene) or _shown(scene)) if demand == "prompt" else frozenset([demand])
    wishes, spoken = _wishes_in(rules), _spoken(scene)
    if wishes.same_as_the_user and spoken:
        return spoken | (wishes.always_allowed if len(spoken) == 1 else wishes.named)
    return _languages_in(rules).union(wishes.named, spoken, _shown(scene), *(_languages_in(it) for _, it in examples))


@lru_cache(maxsize=4096)
def _shown(scene: Scene) -> frozenset[str]:
    """Return the languages that the step's material uses or names."""
    return _languages_in(scene.text) | _named(scene.lowered)


class _LanguageWishes(NamedTuple):
    """Rules may name a language only as a fallback or an example, and then it is not always allowed."""

    same_as_the_user: bool
    named: frozenset[str]
    always_allowed: frozenset[str]


@lru_cache(maxsize=1024)
def _wishes_in(rules: str) -> _LanguageWishes:
    sentences = _END_OF_A_SENTENCE.split(rules.lower())
    demands = {sentence: _SET_ASIDE.sub("", sentence) for sentence in sentences}
    return _LanguageWishes(
        same_as_the_user=any(map(_SAME_LANGUAGE.search, demands.values())),
        named=_named(rules.lower()),
        always_allowed=_named(" ".join(it for sentence, it in demands.items() if not _CONDITION.search(sentence))),
    )


@lru_cache(maxsize=1024)
def _languages_in(text: str) -> frozenset[str]:
    """Return the languages of the whole text, and of each line that clearly has its own."""
    lines = (languages_of(line) for line in text.splitlines() if len(words_of(line)) > 3)
    return languages_of(text).union(*(found for found in lines if len(found) < 3))


def _named(lowered: str) -> frozenset[str]:
    named = {name for name in LANGUAGES if name.lower() in lowered}
    return frozenset(named | {"English"} if _ENGLISH_ELSEWHERE.search(lowered) else named)
