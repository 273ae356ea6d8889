import random
import re
import string

import pytest

from recall.text.diffs import read_hunks
from recall.text.masking import Masker
from recall.text.masking.rules import CONTEXT_RULES
from recall.text.masking.vendors import VENDOR_RULES
from tests.transcripts import assistant, command, reasoning, user

RULES = (*CONTEXT_RULES, *VENDOR_RULES)
ALPHABETS = {
    "": string.ascii_letters + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "X": "0123456789abcdef",
}


def sample_of(rule):
    """The sample, and its random parts."""
    chance, parts = random.Random(rule.sample), []

    def fill(found):
        parts.append("".join(chance.choices(ALPHABETS[found[2]], k=int(found[1]))))
        return parts[-1]

    return re.sub(r"\{(\d+)([UX]?)\}", fill, rule.sample), [part for part in parts if part]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_every_rule_masks_its_sample_once(rule):
    sample, parts = sample_of(rule)
    assert any(list(rule.secrets(match)) for match in re.finditer(rule.pattern.encode(), sample.encode()))
    for before, after in [("", ""), ("use ", " now"), ("export\n", "\nend"), ("é `", "`")]:
        masked = Masker().mask(before + sample + after)
        assert f"[masked:{rule.name}]" in masked
        assert not any(part in masked for part in parts)
        assert masked.startswith(before) and masked.endswith(after)
        assert Masker().mask(masked) == masked


@pytest.mark.parametrize("sign", "+- ")
def test_a_diff_keeps_its_lines_and_their_signs(sign):
    samples = [sample_of(rule) for rule in RULES]
    lines = "\n".join(sample for sample, _ in samples).split("\n")
    diff = "@@ -1 +1 @@\n" + "".join(f"{sign}{line}\n" for line in [*lines, "from", "to"])
    masked = Masker(patterns=[r"from\n.to"]).mask(diff)
    (hunk,) = read_hunks(masked)
    assert [line[0] for line in hunk.lines] == [sign] * (len(lines) + 2)
    assert hunk.lines[-1] == f"{sign}[masked:custom]\n"
    assert not [part for _, parts in samples for part in parts if part in masked]


def test_a_url_keeps_its_host():
    assert (
        Masker().mask("https://a-token:hunter22@example.org/a") == "https://a-token:[masked:url-password]@example.org/a"
    )


def test_any_mixture_is_masked_once_keeps_its_lines_and_leaves_its_neighbours_alone():
    chance = random.Random(1)
    samples = [sample_of(rule)[0] for rule in CONTEXT_RULES]
    glue = ["", " ", "\n", "é", "東京", "\ud800", '"', "\\", "=", ": ", "[masked:secret]", "password", "\r\n"]

    def piece():
        sample = chance.choice(samples)
        return sample[chance.choice([0, 0, 5]) : chance.randrange(2 * len(sample))] + chance.choice(glue)

    texts = ["".join(piece() for _ in range(4)) for _ in range(500)]
    masked = Masker().mask_all(texts)
    assert masked == [Masker().mask(text) for text in texts]
    assert Masker().mask_all(masked) == masked
    assert [text.count("\n") for text in masked] == [text.count("\n") for text in texts]


@pytest.mark.parametrize(
    "line",
    [
        "SECRET=%s",
        "export API_KEY='%s'",
        "PGPASSWORD=%s psql",
        "password: %s",
        "mysql --password=%s",
        "redis://:%s@cache:6379",
        "?access_token=%s&x=1",
        '{\\"client_secret\\": \\"%s\\"}',
        "curl -H 'authorization: Basic %s'",
        "X-Api-Key: %s",
        'os.environ["API_KEY"] = "%s"',
        'const apiKey: string = "%s";',
        "**API key:** `%s`",
        "Uid=sa;Pwd=%s;",
        "APP_KEY=base64:%s=",
        "mysql -u a -p%s",
        "name: DB_PASSWORD\n  value: %s",
        "<password>%s</password>",
        "db.password=%s",
        "curl -u me:%s",
        "SECRET_KEY=x9(k$2)-%s",
        '#define WIFI_PASS "%s"',
        "the password is %s",
        "PASSWORD=*%s",
        'PASSWORD="$3%s"',
        "PASSWORD=none-%s",
        "postgres://app:ab/%s@db",
        'SECRET_KEY="%s b ghp_' + "a" * 36 + '"',
        "-----BEGIN " + "PRIVATE KEY-----\n%sAAAA/AIza" + "b" * 35,
    ],
)
def test_assignments_lose_their_value(line):
    assert "hunter22" not in Masker().mask(line % "hunter22hunter")


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f9a1c07be42d6e1a2b3c4d5e6f708192a3b4c5d",
        "session 01a2acd3-f538-7bc2-8def-890838b0e8bb",
        "token = get_token(user_id2)",
        "connect(password=self.password, api_key=api_key)",
        'API_KEY = os.environ["API_KEY"]',
        "SECRET=$SECRET TOKEN=${TOKEN} PASSWORD=<yours> MAX_TOKENS=4096 TOKEN_URL=https://example.org/v2",
        "if (TOKEN === other) return; password: string;",
        "task-scheduler-for-the-background-queue and sk-learn-is-a-library-for-python",
        "http://localhost:8080/users/me@example.org and git@github.com:acme/shop.git",
        "Authorization: Bearer ${token}; the authorization: header is missing",
        "npm_config_registry_timeout_setting, hf_hub_download_with_progress_enabled",
        "FAILED tests/test_token.py::TestToken::test_refresh_401 and ::test_password::test_reset_v2",
        "csrf_token = request.POST.csrf2; const token = useToken2; API_KEY=your-api-key-here",
        'names = ("API_KEY", "S3_BUCKET"); os.getenv("SECRET", "default")',
        'renderPass: "shadows"; tests pass 3f9a1c07be42d6e1a2b3; find /var/lib/mysql -print',
        "token: ERC20Token = contracts.v2",
        'password = password.encode("latin1"); token, value = read_atom(value)',
        'FIELDS = ("client_secret", "device_code"); BAD_TOKEN = "That token is no good"',
        "TLS_KEY=/etc/tls/site2.pem secretName: web-cert-2031 nextPageToken=Zk3qP9xW2mB7vR4tY8cD",
        '{"sessionId": "01a2acd3-f538-7bc2-8def-890838b0e8bb", "outputTokens": 1234567}',
        'if line == "-----BEGIN ' + 'PRIVATE KEY-----":\n    return\n',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker().mask(text) == text


def test_no_secret_is_stored_or_printed(home):
    samples = [sample_of(rule) for rule in RULES]
    text = "zeppelin\n" + "\n".join(sample for sample, _ in samples)
    cut_in_two = "x" * 950 + " " + samples[0][0] + " " + "y " * 2000
    events = user(text), reasoning(text), command(text, text), command("make", cut_in_two, failed=True), assistant(text)
    written = home.session("one", *events, title=samples[1][0])
    printed = "".join(
        home.run(*arguments).stdout
        for arguments in (
            ["zeppelin", "--context", "5", "--json"],
            ["zeppelin", "--deep", "--group", "message"],
            ["show", written.ref, "--deep", "--all"],
            ["sessions", "--json"],
            ["sql", "--json", "select * from entries"],
        )
    )
    everything = printed.encode() + home.stored_bytes()
    assert "[masked:jwt]" in printed
    assert not [
        part
        for _, parts in samples
        for part in parts
        if len(part) > 8 and part[:9].lower().encode() in everything.lower()
    ]
    assert home.hits(samples[0][0], "--deep", "--match", "literal") == []


def test_new_patterns_apply_at_once_but_reach_the_archive_only_by_remask(home):
    written = home.session("one", "zeppelin code wxyz4711", "Done.")
    home.run("index")
    written.path.unlink()
    home.configure(r"masking.patterns = ['wxyz\d+']")
    for extra in (["--no-refresh"], []):
        assert home.hits("zeppelin", *extra)[0]["excerpt"] == "zeppelin code [masked:custom]"
    assert b"wxyz" not in (home.data / "index.sqlite").read_bytes()
    assert "1 entry in 1 archive file" in home.run("index", "--remask", stdin="n\n", code=1).stderr
    assert b"wxyz" in home.stored_bytes()
    home.run("index", "--remask", "--yes")
    assert b"wxyz" not in home.stored_bytes()


def test_masking_can_be_turned_off_and_a_bad_pattern_is_named(home):
    home.session("one", "zeppelin SECRET=hunter22", "Done.")
    home.configure("masking.enabled = false")
    assert "hunter22" in home.hits("zeppelin")[0]["excerpt"]
    home.configure("masking.patterns = ['(']")
    assert "masking.patterns" in home.run("zeppelin", code=1).stderr
