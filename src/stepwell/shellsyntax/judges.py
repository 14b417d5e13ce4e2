"""Ratings for the programs that take a small language of their own, which patterns cannot describe.

Each judges the script, address or query. That every option is a harmless one is checked afterwards, as for any program.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from stepwell.shellsyntax import consoles
from stepwell.shellsyntax.arguments import Arguments
from stepwell.shellsyntax.guessing import Risk, code_risk, gravest, names_destruction, words_of
from stepwell.shellsyntax.tables import ratings
from stepwell.shellsyntax.words import BLANK, Word

NO_FILE = ("-", "/dev/null", "/dev/stdout", "/dev/stderr")
CURL_SENDS = ("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "--form", "-T")
# Only scripts made wholly of commands that print pass, since w writes a file and e runs a command.
PRINTING_SED = (
    r"(?:[\s;{}!,~+\d$pdqnNDPhHgGxlI=]|/(?:[^/\\]|\\.)*+/|[sy]([^\\\n])(?:(?:(?!\1)[^\\]|\\.)*+\1){2}[gpiI\d]*+)*+"
)
AWK_LITERAL = r'"(?:[^"\\\n]|\\.)*+"|#[^\n]*+|(?:^|(?<=[(,~!{};&|\n=?:])|(?<=print))[ \t]*+/(?:[^/\\\n]|\\.)++/'
FIND_TESTS = (
    r"-(i?(name|path|wholename|regex|lname)|x?type|[acm](time|min)|newer\w*|size|user|group|perm|m..depth|printf)"
)


def _when(reads: bool) -> Risk:
    return "read" if reads else "change"


def _request(addresses: Sequence[Word], methods: set[str], sends: bool) -> Risk:
    """An HTTP request. A GET is no read if its path says that it acts."""
    paths = " ".join(re.sub(r"^(\w+://)?[^/?]*", "", word.text) for word in addresses)
    if methods & {"DELETE", "PURGE"}:
        return "destroy"
    if sends or methods - {"GET", "HEAD"}:
        return "destroy" if names_destruction(paths) else "change"
    is_http = not any(re.match(r"(?i)(?!https?:|file:)\w+://|(dict|ftp|smtp|imap)\.", word.text) for word in addresses)
    return _when(is_http and not names_destruction(paths) and words_of(paths).isdisjoint(ratings.ACTING_WORDS))


def _curl(arguments: Arguments) -> Risk:
    methods = {word.text.upper() for word in arguments.values("-X", "--request")}
    data = arguments.values(*CURL_SENDS)
    as_query = arguments.has("-G", "--get")
    addresses = [*arguments.operands, *arguments.values("--url")]
    addresses += [word._replace(text=f"/{word.text}") for word in data if as_query and "query=" not in word.text]
    if (risk := _request(addresses, methods, arguments.has(*CURL_SENDS) and not as_query)) != "read":
        return risk
    return _when(
        all(word.text in NO_FILE for word in arguments.values("-o", "--output", "-D", "--dump-header"))
        and not any("%output{" in word.text or word.text[:1] == "@" for word in arguments.values("-w", "--write-out"))
        and not any("method" in word.text.lower() for word in arguments.values("-H", "--header"))
    )


def _wget(arguments: Arguments) -> Risk:
    methods = set(re.findall(r"--METHOD[= ](\w+)", " ".join(word.text.upper() for word in arguments.words)))
    if (risk := _request(arguments.operands, methods, arguments.has("--post-data", "--post-file"))) != "read":
        return risk
    outputs = [word.text for word in arguments.values("-O", "--output-document")]
    return _when(bool(outputs or arguments.has("--spider")) and all(each in NO_FILE for each in outputs))


def _is_literal(script: Word) -> bool:
    """Neither an expansion nor a placeholder for the whole of it."""
    return not script.expands and not script.text.startswith(BLANK)


def _sed(arguments: Arguments) -> Risk:
    scripts = arguments.values("-e", "--expression") or arguments.operands[:1]
    return _when(all(_is_literal(script) and re.fullmatch(PRINTING_SED, script.text) for script in scripts))


def _awk(arguments: Arguments) -> Risk:
    script = (arguments.rest or [Word("", 0, 0)])[0]
    bare = re.sub(AWK_LITERAL, " ", script.text)
    acts = "system" in script.text or re.search(r'getline|[@"]|(?<!\|)\|(?!\|)|\bprintf?\b[^;}]{0,999}>', bare)
    return "read" if _is_literal(script) and not acts else code_risk(script.text)


def _find(arguments: Arguments) -> Risk:
    """What -exec runs is rated as a command of its own."""
    words, risk = iter(arguments.words), _when(True)
    for word in words:
        if word.text == "-delete":
            return "destroy"
        if word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            next((each for each in words if each.text in (";", "+")), None)
        elif re.fullmatch(FIND_TESTS, word.text):
            risk = "change" if next(words, word).may_split else risk
        elif word.may_be_option or word.text.startswith(("-fprint", "-fls")):
            risk = "change"
    return risk


def _sysctl(arguments: Arguments) -> Risk:
    return _when(not any("=" in word.text or word.expands for word in arguments.operands))


def _sql(arguments: Arguments) -> Risk:
    dialect = {"psql": "psql", "sqlite3": "sqlite"}.get(arguments.program, "mysql")
    queries = arguments.operands[1:] if dialect == "sqlite" else arguments.values("-c", "--command", "-e", "--execute")
    if not queries:
        return "read" if arguments.has("-l", "--list") else code_risk("\n".join(word.text for word in arguments.words))
    return gravest(_statements(query, dialect) for query in queries)


def _statements(query: Word, language: str) -> Risk:
    risk = consoles.rate(re.sub(f"{BLANK}+", "x", query.text), language)
    return risk if _is_literal(query) else gravest([risk, code_risk(query.text)])


def _redis(arguments: Arguments) -> Risk:
    from stepwell.shellsyntax.consoles.redis import command_risk

    texts = [word.text for word in arguments.operands]
    if texts and not arguments.is_clear_before(arguments.positions[0]):  # any operand may be the command
        return gravest(["change", *(command_risk(texts[at:]) for at in range(len(texts)))])
    return command_risk(texts)


JUDGES: Mapping[str, Callable[[Arguments], Risk]] = {
    "curl": _curl,
    "wget": _wget,
    "sed": _sed,
    "awk": _awk,
    "find": _find,
    "sysctl": _sysctl,
    **dict.fromkeys(("psql", "mysql", "mariadb", "sqlite3"), _sql),
    "redis-cli": _redis,
}
