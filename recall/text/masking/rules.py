"""The table of secrets that are known by where they stand. Samples are filled in by the tests, so none looks real."""

import re

from recall.text.masking.blocks import MARGIN, key_above, key_below, manifest_data
from recall.text.masking.names import if_named_literal, if_named_random, if_named_secret, if_secret_variable
from recall.text.masking.rule import Cue, Finder, Rule, whole
from recall.text.masking.values import if_literal, if_random, if_unlike_words, password_before

_SPACE = r"[ \t]{0,40}+"
_QUOTE = r"""\\{0,7}+["'`]"""  # Each round of JSON adds backslashes.
_NEXT_LINE = rf"{_SPACE}\r?\n{MARGIN}"
_OPENING = rf"""(?:(?:[rbuL@]|""|'')?(?P<quote>{_QUOTE}))"""
_IN_QUOTES = r"(?:(?!(?P=quote))(?:[^\n\\]|\\[^\n])){1,8000}+(?=(?P=quote))"
# A bare value ends before an escaped line break, the next parameter, and punctuation that closes something else.
_BARE = r"""(?:[^\s"'`\\&,;)\]}<]|[&,;)\]}<](?![\w.\ -]{1,40}=|/)(?=[\w!@\#$%^*]))++"""
_VALUE = rf"{_OPENING}?(?P<secret>(?(quote)(?:{_IN_QUOTES}|{_BARE})|{_BARE}))"
_STRING = rf"{_OPENING}(?P<secret>{_IN_QUOTES})"
_ARGUMENT = rf"(?![-|<>&]){_VALUE}"
_REST_OF_COMMAND = r"(?:[^\n|;&\\]|\\\r?\n|\\){0,400}?(?<=[ \t])"

_NAME = rf"(?P<name>[\w-]{{2,60}}+)(?:{_QUOTE})?\]?\*{{0,2}}"
_TYPE = rf"(?::{_SPACE}[&\w\[\]|?.' ]{{1,30}}?| string|\[\d{{0,4}}\])"
_OPERATOR = rf"(?P<operator>{_SPACE}(?:=>|[:?+]?=(?!=)|:-|:(?!:))\*{{0,2}}(?<![=:]\*){_SPACE})"
_NAME_WORDS = ("key", "token", "secret", "pass", "pw", "psk", "auth", "cred", "salt", "signature")
# Most names are followed by no value at all, and these two tests spare them every rule.
_ASSIGNS = (
    rf"""(?!iz)[\w-]{{0,40}}+[\\"'`\]*]{{0,9}}+(?:{_SPACE}(?:[:=]|[?+]=|\[\d*\] ?=)| string =)"""
    r"(?! ?(?:\d{1,5}|number|string|true|false|null)[,;\n])"
)
_ASSIGNED_NAMES = tuple(Cue(word, _ASSIGNS) for word in _NAME_WORDS)
_BESIDE_VALUE = (
    r"""(?!iz|s )[\w-]{0,40}+(?:[\\"'`\])]{0,9}+(?:,? ?\(? ?[@\\]{0,4}["']|>|</|,?\s[\s\d+-]{0,90}+[\\"']{0,4}value"""
    r"""| ?(?:\|\||\?\?|or|\{|[=!]==?) ?["'])|[ \t]{1,40}+(?:is:? |--body |-b )?(?![a-z]{1,15}+[\s.,])[^\s(]{6})"""
)
_OTHER_NAMES = (*(Cue(word, _BESIDE_VALUE) for word in _NAME_WORDS[:4]), Cue("masterauth "))

_PEM = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PEM_START = (Cue("-----begin "),)
_URL_USER = (Cue("://", r"[^\s/@]{0,200}+(?:@|/[\w+/=]{0,100}+@)"),)


def _assigned(pattern: str, sample: str, secrets: Finder = if_named_secret) -> Rule:
    return Rule("secret", _ASSIGNED_NAMES, _NAME + pattern, sample, secrets)


def _beside(pattern: str, sample: str, secrets: Finder = if_named_secret) -> Rule:
    return Rule("secret", _OTHER_NAMES, _NAME + pattern, sample, secrets)


def _after(words: str, pattern: str, sample: str, secrets: Finder = if_literal, name: str = "secret") -> Rule:
    """A rule whose pattern follows one of some words, which `|` separates."""
    start = "|".join(map(re.escape, words.split("|")))
    return Rule(name, tuple(map(Cue, words.split("|"))), f"(?i:{start}){pattern}", sample, secrets)


def _option(programs: str, flags: str, sample: str) -> Rule:
    is_command = r"(?=\w{0,12}(?:\.exe)? (?:\S{1,200}+ )?[-\\])"
    # A program's name may be another's argument, as in `docker run --name mysql -p3306:3306` or `find mysql -print`.
    is_not_anothers = r"(?![\d.]{1,15}:\d|(?:rint0?|rune|erm|ath)\b)"
    return _after(programs, f"{is_command}{_REST_OF_COMMAND}{flags}{is_not_anothers}{_ARGUMENT}", sample)


_KEYS = (
    Rule(
        "private-key",
        _PEM_START,
        rf"-----BEGIN {_PEM}(?:(?:\\{{1,4}}[rn]| ){{0,9}}+"
        rf"(?:Proc-Type: [\w,]+|DEK-Info: [\w,-]+|[A-Za-z0-9+/=]{{16,}}+))++"
        rf"(?:[\w+/=\\ ]{{0,60}}+-----END {_PEM})?",
        r"-----BEGIN {0}PRIVATE KEY-----\n{64}\n{12}\n-----END {0}PRIVATE KEY-----",
    ),
    Rule("private-key", _PEM_START, f"-----BEGIN {_PEM}", "-----BEGIN EC {0}PRIVATE KEY-----\n{64}\n{64}\n", key_below),
    Rule(
        "private-key", (Cue("-----end "),), f"-----END {_PEM}", "\n{64}\n{12}\n-----END {0}PRIVATE KEY-----", key_above
    ),
    _after("private-lines: ", r"\d", "Private-Lines: 1\n{64}\n", key_below, "private-key"),
)
_URLS = (
    Rule(
        "url-password",
        _URL_USER,
        # A slash may be part of a password, unless what stands before it could be a port.
        r"""://[^\s/:\["']{0,200}+:(?!\d*/)(?P<secret>[^\s/"`]{1,300}|[\w+/=]{1,100})@(?=[\w\[$<{])""",
        "postgres://app:{14}@db.example.org/shop",
        if_literal,
    ),
    Rule("url-token", _URL_USER, r"://(?P<secret>[\w-]{20,200}+):?@", "https://{30}@example.org/a", if_random),
    _after("jdbc:oracle:", r"\w{3,4}:\w{1,60}/(?P<secret>[^\s@]{1,100}+)@", "jdbc:oracle:thin:app/{12}@db"),
    _after(
        "hooks.slack.com/",
        r"(?:services|workflows|triggers)/(?P<secret>[A-Za-z0-9/]{20,})",
        "https://hooks.slack.com/services/T{9U}/B{9U}/{24}",
        name="slack-webhook",
    ),
    _after(
        "/webhook", r"(?:s/\d{15,22}|b2)/(?P<secret>[\w@/-]{40,})", "/api/webhooks/1234567890123456/{68}", if_random
    ),
    _after("?key=|&key=|sig=|?code=|&code=", r"(?P<secret>[\w%+/=.~-]{20,})", "/a?sp=r&sig={43}", if_random),
)
_HEADERS = (
    _after(
        "authorization",
        rf"(?:{_QUOTE})?\]?{_SPACE}(?:=>|[:=,]){_SPACE}(?:{_QUOTE})?"
        rf"(?:[A-Za-z-]{{3,12}} )?(?P<secret>[\w.~+/=:-]{{6,}})",
        "Authorization: Basic {32}",
        if_unlike_words,
        "authorization",
    ),
    _after("bearer ", r"(?P<secret>[\w.~+/=|-]{16,})", "Bearer {30}", if_random, "bearer-token"),
    _after(
        "cookie",
        rf"""(?:{_QUOTE})?[:= ] ?(?:{_QUOTE})?[\w.-]{{1,60}}=(?P<secret>[^\n"'`\\]{{8,}})""",
        "'Cookie: theme=dark; id={20}'",
        if_random,
        "cookie",
    ),
    _after(
        "curl ", rf"""{_REST_OF_COMMAND}-b (?=['"][\w.-]{{1,60}}=){_STRING}""", "curl -b 'a={20}'", if_random, "cookie"
    ),
    _after(
        "curl ",
        rf"""{_REST_OF_COMMAND}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"""
        rf"""["']?[^\s:"'\[]{{1,100}}:(?P<secret>[^\s"'`\\]+)""",
        "curl -s \\\n  -u admin:{12}",
        name="basic-auth",
    ),
)
_COMMANDS = (
    _option("mysql|mariadb", "-p", "mysql -u root -p{12} shop"),
    _option(" login|mongo", "-p ", "docker login -u a -p {12}"),
    _option("redis-cli", "-a ", "redis-cli -a {12} ping"),
    _option("sqlcmd|mosquitto_", "-P ?", "sqlcmd -U sa -P '{12}'"),
    _option("ldap", "-w ", "ldapsearch -w {12}"),
    _after("sshpass -p", f" ?{_ARGUMENT}", "sshpass -p {12} ssh host"),
    _after(
        "htpasswd -", rf"[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?: [^\s|>]{{1,99}}){{1,2}} {_ARGUMENT}", "htpasswd -b f a {12}"
    ),
    _after("vault login ", _ARGUMENT, "vault login {24}", if_random),
    _after("securestring ", f"(?:-String )?{_STRING}", "ConvertTo-SecureString '{12}' -AsPlainText"),
    _after(
        "echo ",
        rf"(?=[^\n|]{{3,200}}+\| ?(?:sudo -S|[^\n|]{{0,200}}(?:--password-stdin|--with-token|chpasswd)))"
        rf"(?:-n )?{_ARGUMENT}",
        "echo {12} | docker login --password-stdin",
    ),
)
_FILES_AND_CODE = (
    Rule(
        "secret",
        (Cue(":5432:"),),
        r":5432:(?:[A-Za-z_][\w-]{0,60}|\*):[\w.@*-]{1,60}:(?P<secret>[^\s\"'`]+)",
        "db:5432:shop:app:{12}",
        if_literal,
    ),
    _after(
        "machine ",
        rf"\S{{1,100}}+\s[\s+-]{{0,20}}login \S{{1,100}}+\s[\s+-]{{0,20}}password {_VALUE}",
        "machine a login b password {12}",
    ),
    _after(
        "kind: secret",
        r"\r?\n(?:[^\n\xff]{0,200}+\n){0,20}?[ +-]{0,20}(?:stringD|d)ata:(?=\r?\n)",
        "kind: Secret\ndata:\n  A: {20}\n",
        manifest_data,
    ),
    _after(
        "secret access key",
        r"[^\n]{0,60}+\n[^\n]{0,200}?,(?P<secret>[A-Za-z0-9+/]{40})(?![\w+/])",
        "Secret access key\na,{40}",
    ),
    _after(":$", r"(?P<secret>(?:[156y]|2[aby]|apr1)\$[\w$./=]{20,})", "root:$6${8}${40}:1", whole),
    _after("identified ", rf"(?i:(?:with \w{{1,40}} )?by ){_STRING}", "CREATE USER app IDENTIFIED BY '{12}'"),
    _after(
        "auth=(|auth = (|basicauth(|credential(|credentials(|.login(",
        rf"""(?:["'][^\n"']{{0,100}}+["']|[\w.]{{1,60}}), ?{_STRING}""",
        "get(url, auth=('admin', '{12}'))",
    ),
    Rule("url-password", (Cue("@tcp("),), r"@tcp\(", "app:{12}@tcp(db:3306)/shop", password_before),
    Rule("telegram-token", (Cue(":aa", r"[\w-]{30}"),), r"(?<=\d{6}):(?P<secret>AA[\w-]{30,})", "bot123456789:AA{33}"),
)
_NAMES = (
    _assigned(
        r"""=(?P<secret>[^\s"'`\\;()]{1,80}+[()](?:(?!&&)[^\s"'`\\;])*+)""",
        "\nSECRET_KEY=a9({4})-{20}",
        if_secret_variable,
    ),
    _assigned(rf"{_OPERATOR}{_VALUE}", "AWS_SECRET_ACCESS_KEY={40}"),
    _assigned(rf"{_TYPE}{_SPACE}={_SPACE}{_STRING}", 'let api_key: &str = "{20}";'),
    _assigned(
        rf"{_SPACE}[:=]{_SPACE}(?:[|>][+-]?|[(\\])?{_NEXT_LINE}(?![\w.-]{{1,60}}(?::| ?= ?\S[^=]))"
        rf"{_VALUE}(?=(?:{_QUOTE})?[,;]?\r?(?:\n|\Z))",
        "password: |\n  {20}\n",
    ),
    _assigned(
        rf"{_OPERATOR}(?:[\w.:]{{1,30}}+(?<!code)|\[\]byte)\({_STRING}(?P=quote)\)",
        'secret := []byte("{20}")',
        if_named_random,
    ),
    _beside(
        rf"(?:,?{_NEXT_LINE}|(?<=[\"']),? |, (?=value:))(?:{_QUOTE})?(?i:value)(?:{_QUOTE})? ?[:=] ?{_VALUE}",
        '<add key="ApiKey" value="{20}"/>',
        if_named_literal,
    ),
    _beside(
        rf"(?:</key>(?:{_NEXT_LINE})?<string)?>(?P<secret>[^\s<]{{1,8000}}+)</",
        "<password>{12}</password>",
        if_named_literal,
    ),
    _beside(rf"""(?<=["']), ?{_STRING}(?=(?P=quote)[);\]])""", "getenv('API_KEY', '{20}')", if_named_random),
    _beside(rf"\)? ?(?:\|\||\?\?|or|\{{|[=!]==?) ?{_STRING}", "process.env.JWT_SECRET || '{20}'"),
    _beside(rf"(?<=\w)\({_STRING}", 'setPassword("{20}")', if_named_random),
    _beside(rf"(?<=\w)[ \t]{{1,40}}+(?:is:? |--body |-b )?(?![=:]){_ARGUMENT}", "deploy --token {24}", if_named_random),
)
CONTEXT_RULES = (*_KEYS, *_URLS, *_HEADERS, *_COMMANDS, *_FILES_AND_CODE, *_NAMES)
