"""Tokens whose prefix says which service issued them."""

import re
from functools import cache
from importlib import import_module

from memline.text.redaction.mark import REDACTED

# The detect-secrets plugins that know a token by its shape. Those that go by a nearby name, and
# those for JWTs, URLs, private keys and OpenAI (which take part of the secret, or backtrack without
# bound), are covered by the wider patterns of this package.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
_OTHER_TOKENS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16}",
    r"sk-(?=[\w-]{0,40}[A-Z\d][a-zA-Z\d]{7})[\w-]{20}",
    r"(?:github_pat|[sr]k_test|whsec|hf|npm|gsk|dop_v1|shpat|sb_secret)_(?=\w{0,30}[A-Z\d])[a-zA-Z\d]{20}",
    r"(?:AIza|ya29\.|GOCSPX-|xapp-\d-|xai-(?=\w{40})|hvs\.|AKCp)[\w-]{24}",
    r"(?<!\w-)(?<!_)eyJ[\w=-]{8,}+(?:\.[\w=-]{2,}+){1,4}",
)
# Every token holds such a run, so ordinary chat never pays for importing the library.
_LONG_RUN = re.compile(r"[\w+/.-]{20}", re.ASCII)
_LONG_WORD = re.compile(r"(?<![!-~])[!-~]{20,}")
_TOKEN_START = r"(?:(?<![a-zA-Z\d])|(?<=\\[nrt])|(?<=/bot)|(?<=%[\dA-F]{2}))"


def without_vendor_tokens(text: str) -> str:
    if not _LONG_RUN.search(text):
        return text
    return _LONG_WORD.sub(lambda word: _tokens().sub(REDACTED, word[0]), text)


@cache
def _tokens() -> re.Pattern[str]:
    """Only the library's patterns are used: none of its code, which can call the network, is run."""
    patterns = list(_OTHER_TOKENS)
    for module, name in _DETECTORS.items():
        for known in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist:
            flags = "i" * bool(known.flags & re.IGNORECASE) + "x" * bool(known.flags & re.VERBOSE)
            patterns.append(f"(?{flags}:{known.pattern})")
    # Real tokens are often longer than the pattern that recognises them.
    return re.compile(rf"{_TOKEN_START}(?:{'|'.join(patterns)})[\w-]*=*", re.ASCII)
