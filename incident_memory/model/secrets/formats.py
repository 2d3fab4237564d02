"""Secrets that show by their own format, wherever they stand."""

from collections.abc import Iterator

from incident_memory.model.secrets.values import Span, compiled

# Name: the prefix, and the shortest run of token characters that follows it.
PREFIXED = {
    "1Password": ("ops_eyJ", 20),
    "age": ("AGE-SECRET-KEY-1", 20),
    "Anthropic and OpenAI": ("sk-", 20),
    "Artifactory": ("AKCp|cmVmdGtu", 30),
    "Atlassian": ("ATATT|ATCTT|ATBB", 20),
    "Buildkite": ("bk(?:ua|ct)_", 20),
    "CircleCI": ("CCI(?:PAT|PRJ)_", 20),
    "Databricks": ("dapi", 32),
    "DigitalOcean": ("do[opr]_v1_", 24),
    "Docker": ("dckr_[po]at_|SWMTKN-1-", 20),
    "Doppler": (r"dp\.(?:pt|st|sa|ct)\.(?:\w{1,30}\.)?", 20),
    "Fly": ("fo1_|fm2_", 30),
    "GitHub": ("gh[pousr]_|github_pat_", 20),
    "GitLab": ("gl(?:pat|rt|dt|ptt|cbt|oas|agent|soat|ft)-|GR1348941", 16),
    "Google": (r"AIza|GOCSPX-|ya29\.|1//0", 20),
    "Grafana": ("gl(?:sa|c)_|eyJrIjoi", 24),
    "Groq, Perplexity, Replicate and xAI": ("gsk_|pplx-|r8_|xai-", 30),
    "Heroku": ("HRKU-", 24),
    "Hugging Face": ("hf_", 24),
    "Incident Memory": ("im_", 30),
    "Linear": ("lin_(?:api|oauth)_", 24),
    "Mailgun": (r"key-(?=[0-9a-z]{32}\b)", 32),
    "Netlify": ("nfp_", 24),
    "New Relic": ("NR(?:AK|II|AA|IQ)-", 20),
    "Notion": ("ntn_|secret_(?=[A-Za-z0-9]{40})", 30),
    "npm, PyPI and RubyGems": ("npm_|pypi-Ag|rubygems_", 24),
    "OpenShift": ("sha256~", 30),
    "PlanetScale": ("pscale_(?:pw|tkn|oauth)_", 20),
    "Postman": ("PMAK-", 24),
    "Pulumi": ("pul-", 36),
    "Sendinblue": ("xkeysib-", 24),
    "Sentry": ("sntry[su]_", 24),
    "Shopify": ("shp(?:at|ca|pa|ss)_", 24),
    "Slack": (r"(?:xoxe\.)?xox[abcdeprs]-|xapp-", 10),
    "SonarQube": ("sq[apu]_", 30),
    "Square": ("sq0(?:atp|csp)-|EAAA", 22),
    "Stripe": ("[sr]k_(?:live|test|prod)_|whsec_", 10),
    "Supabase": ("sbp_|sb_secret_", 20),
    "Tailscale": ("tskey-", 20),
    "Vault": (r"hv[sbr]\.|s\.(?=[A-Za-z0-9]{24}\b)", 20),
}
# Name: the whole token.
SHAPED = {
    "AWS key id, with the secret key if it follows": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b(?:[,:][A-Za-z0-9+/]{40})?",
    "Azure client secret": r"[\w~.-]{3}\dQ~[\w~.-]{30,}",
    "Discord bot": r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",
    "Dynatrace": r"dt0[a-z]\d\d\.[A-Z0-9]{8,24}\.[A-Z0-9]{30,}",
    "JSON web token": r"eyJ[\w-]{8,2000}+\.[\w-]{3,}+\.[\w-]*(?:\.[\w-]{10,})*",
    "Mailchimp": r"[0-9a-f]{32}-us\d\d?\b",
    "password hash": r"\$(?:2[abxy]|argon2(?:id|i|d)|apr1|[156y])\$[\w./$=,+]{20,}",
    "SendGrid": r"SG\.[\w-]{16,100}\.[\w-]{16,}",
    "Telegram bot": r"(?:bot)?\d{8,10}:AA[\w-]{30,}",
    "Terraform Cloud": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{30,}",
    "Twilio": r"SK[0-9a-f]{32}\b",
}
# Words joined by `-` or `_` can start like a token (`npm_config_registry`), but do not mix capitals or digits in.
_MIXED = r"(?=[\w-]{0,60}?(?:[A-Z]{2}|[a-z][A-Z]|\d[A-Za-z]|\d{6})|[a-z0-9]{20})"
_PREFIXED = (rf"(?:{prefix}){_MIXED}[\w-]{{{length},}}(?:[+/=]+[\w-]{{8,}})*=*" for prefix, length in PREFIXED.values())
_TOKEN = rf"(?<![A-Za-z0-9-])(?:{'|'.join([*_PREFIXED, *SHAPED.values()])})"
_LONG_RUN = r"[!-~]{15,}"
_PRIVATE_KEY = (
    r"-----BEGIN\s+(?:[A-Z0-9]+\s+){0,3}PRIVATE\s+KEY(?:\s+BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END[A-Z0-9\s]+-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)+)"
)


def find(text: str) -> Iterator[Span]:
    if "-----BEGIN" in text:
        yield from (found.span() for found in compiled(_PRIVATE_KEY).finditer(text))
    for run in compiled(_LONG_RUN).finditer(text):
        yield from (found.span() for found in compiled(_TOKEN).finditer(text, *run.span()))
