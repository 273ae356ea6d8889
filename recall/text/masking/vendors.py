"""The table of tokens that are known by their vendors' prefixes. Samples are filled in by the tests."""

import re

from recall.text.masking.rule import Cue, Finder, Rule, whole
from recall.text.masking.values import if_random

LONG_RUN = 20  # Every prefix lies within a run of at least so many letters, digits and `_-.~`.
_WORD = "[A-Za-z0-9]"
_SAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/=_-]"
# An escaped newline or a percent escape may touch a token; a word may not.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))"


def _token(name: str, prefixes: str, body: str, sample: str, secrets: Finder = whole) -> Rule:
    start = "|".join(map(re.escape, prefixes.split()))
    return Rule(name, tuple(map(Cue, prefixes.split())), f"{_START}(?P<secret>(?:{start}){body})", sample, secrets)


def _random(name: str, prefixes: str, sample: str) -> Rule:
    """A token whose prefix could also start the name of a branch or a variable."""
    return _token(name, prefixes, rf"{_SAFE}{{20,}}", sample, if_random)


VENDOR_RULES = (
    _token("anthropic-key", "sk-ant-", rf"{_SAFE}{{20,}}", "sk-ant-api03-{90}"),
    _random("openai-key", "sk-", "sk-proj-{64}"),
    _token("xai-key", "xai-", rf"{_WORD}{{32,}}", "xai-{80}"),
    _token("groq-key", "gsk_", rf"{_WORD}{{32,}}", "gsk_{52}"),
    _token("perplexity-key", "pplx-", rf"{_WORD}{{32,}}", "pplx-{48}"),
    _token("replicate-token", "r8_", rf"{_WORD}{{32,}}", "r8_{37}"),
    _token("huggingface-token", "hf_", rf"{_WORD}{{30,}}", "hf_{34}"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", rf"{_WORD}{{20,}}", "ghp_{36}"),
    _token("github-token", "github_pat_", r"\w{22,}", "github_pat_{22}_{59}"),
    _token("gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas-", rf"{_SAFE}{{20,}}(?:\.{_WORD}+)*", "glpat-{20}"),
    _token("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])", "AKIA{16U}"),
    _token("google-key", "AIza", rf"{_SAFE}{{30,}}", "AIza{35}"),
    _token("google-token", "ya29. GOCSPX-", rf"{_SAFE}{{20,}}", "ya29.{60}"),
    _token("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", r"[A-Za-z0-9-]{15,}", "xoxb-{12U}-{24}"),
    _token(
        "stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_ whsec_", rf"{_WORD}{{16,}}", "sk_live_{24}"
    ),
    _token("npm-token", "npm_", rf"{_WORD}{{30,}}", "npm_{36}"),
    _token("pypi-token", "pypi-", rf"(?:Ag{_SAFE}{{30,}}|{_WORD}{{40,}})", "pypi-AgE{70}"),
    _token("docker-token", "dckr_pat_", rf"{_SAFE}{{20,}}", "dckr_pat_{27}"),
    _token("sendgrid-key", "SG.", rf"{_SAFE}{{16,}}\.{_SAFE}{{16,}}", "SG.{22}.{43}"),
    _token("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}", "dop_v1_{64X}"),
    _token("shopify-token", "shpat_ shpss_ shpca_ shppa_", r"[0-9a-fA-F]{32}", "shpat_{32X}"),
    _random("supabase-token", "sbp_ sb_secret_", "sbp_{40X}"),
    _token("linear-key", "lin_api_", rf"{_WORD}{{32,}}", "lin_api_{40}"),
    _token("notion-token", "ntn_", rf"{_WORD}{{40,}}", "ntn_{46}"),
    _token("vault-token", "hvs. hvb.", rf"{_SAFE}{{24,}}", "hvs.{40}"),
    _random("tailscale-key", "tskey-", "tskey-auth-{12}-{32}"),
    _token("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}", "AGE-SECRET-KEY-1{58U}"),
    _token("jwt", "eyJ", rf"{_SAFE}{{8,4096}}\.{_SAFE}{{2,}}\.{_SAFE}*", "eyJ{30}.eyJ{40}.{43}"),
    _token("sentry-token", "sntrys_ sntryu_", rf"{_BASE64}{{40,}}", "sntrys_{90}"),
    _token("databricks-token", "dapi", r"[0-9a-f]{32,}(?:-\d)?", "dapi{32X}"),
    _token("atlassian-token", "ATATT3 ATCTT3", rf"{_BASE64}{{40,}}", "ATATT3{90}"),
    _token("1password-token", "ops_eyJ", rf"{_BASE64}{{40,}}", "ops_eyJ{90}"),
    _token("bedrock-key", "ABSK bedrock-api-key-", rf"{_BASE64}{{60,}}", "ABSK{110}"),
    _token("artifactory-token", "AKCp cmVmd", rf"{_WORD}{{59,}}", "AKCp{69}"),
    _token("alibaba-key", "LTAI", rf"{_WORD}{{16,20}}\b", "LTAI{20}"),
    _token("twilio-key", "SK", r"[0-9a-f]{32}\b", "SK{32X}"),
    _token("fly-token", "fo1_ fm1r_ fm2_", rf"{_BASE64}{{40,}}", "fm2_{100}"),
    _random("terraform-token", "atlasv1.", "atlasv1.{67}"),
    _token("grafana-token", "glsa_ glc_", rf"{_BASE64}{{32,}}", "glsa_{32}_{8X}", if_random),
    _random("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", "dp.pt.{43}"),
    _random("planetscale-token", "pscale_", "pscale_tkn_{40}"),
    _random("postman-key", "PMAK-", "PMAK-{24X}-{34X}"),
    _random("pulumi-token", "pul-", "pul-{40X}"),
    _random("prefect-key", "pnu_", "pnu_{36}"),
    _random("rubygems-key", "rubygems_", "rubygems_{48X}"),
    _random("brevo-key", "xkeysib-", "xkeysib-{64X}-{16}"),
    _random("square-token", "sq0atp- sq0csp-", "sq0atp-{22}"),
    _random("sonar-token", "squ_ sqp_ sqa_", "squ_{40X}"),
    _random("sourcegraph-token", "sgp_", "sgp_{40X}"),
    _random("new-relic-key", "NRAK- NRII-", "NRAK-{27U}"),
    _random("heroku-key", "HRKU-", "HRKU-{60}"),
    _random("netlify-token", "nfp_", "nfp_{36}"),
    _random("figma-token", "figd_", "figd_{40}"),
    _random("nvidia-key", "nvapi-", "nvapi-{64}"),
    _random("langsmith-key", "lsv2_", "lsv2_pt_{32X}_{10X}"),
    _random("pinecone-key", "pcsk_", "pcsk_{60}"),
    _random("tavily-key", "tvly-", "tvly-{32}"),
    Rule("azure-secret", (Cue("Q~"),), r"(?<=\w\d)Q~(?P<secret>[\w~.-]{31,})", "abc8Q~{34}"),
    # This is `-----BEGIN` in base64, and then `PRIVATE` at each of its three alignments.
    _token(
        "private-key",
        "LS0tLS1CRUdJTi",
        rf"(?=\w{{0,20}}(?:UFJJVkFU|BSSVZBV|QUklWQVRF)){_BASE64}+",
        "LS0tLS1CRUdJTi{0}BQUklWQVRF{60}",
    ),
)
