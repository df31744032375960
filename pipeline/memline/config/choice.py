"""The back end that a store's owner chose. Every process on the home obeys it, whatever its environment.

Hooks read it, so this module imports no framework.
"""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from memline.config.files import replace_file
from memline.config.home import HOOKS_FOLDER
from memline.errors import ConfigError

CHOICE_FILE = "backend.json"
LOCAL = "local"
DEFAULT_DAILY_LIMIT = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    """A kind of remote back end, and the variables in which a shell offers its key and address."""

    default_url: str
    key_variable: str
    url_variable: str


SERVICES = {
    "claude": Service(
        default_url="https://api.anthropic.com",
        key_variable="ANTHROPIC_API_KEY",
        url_variable="ANTHROPIC_BASE_URL",
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    backend: str = LOCAL
    url: str = ""
    key: str = field(default="", repr=False)
    daily_limit: float = DEFAULT_DAILY_LIMIT
    """US dollars."""
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """How the owner's shell reached the store and the network. They can hold passwords."""

    def __post_init__(self) -> None:
        if self.backend != LOCAL and self.backend not in SERVICES:
            raise ConfigError(f"the back end must be one of: {', '.join([LOCAL, *SERVICES])}")
        if not 0 <= self.daily_limit < math.inf:
            raise ConfigError("the daily limit must be a number of US dollars, 0 or more")
        if not all(isinstance(value, str) for value in self.variables.values()):
            raise ConfigError("each variable's value must be text")
        if self.remote and not (self.key and self.key.isascii() and self.key.isprintable()):
            raise ConfigError("the API key is empty or holds characters that no key has; copy it again")
        if self.remote and not _is_web_address(self.url):
            raise ConfigError(f"the address is not a URL; write it like {SERVICES[self.backend].default_url}")

    @property
    def remote(self) -> bool:
        return self.backend != LOCAL

    def describe(self) -> str:
        if not self.remote:
            return "the local back end, which sends nothing"
        return f"the {self.backend} back end at {host_of(self.url)}, for up to ${self.daily_limit:g} a day"


def host_of(url: str) -> str:
    """Without the password or token that the rest of a gateway's address can hold."""
    return url.split("://", 1)[-1].split("/")[0].split("?")[0].rpartition("@")[2]


def saved_choice(home: Path) -> Choice | None:
    file = home / CHOICE_FILE
    try:
        return Choice(**json.loads(file.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, AttributeError, ConfigError):
        raise ConfigError(f"{file} is damaged; delete it, and choose again with `memline backend`") from None


def binding_choice(home: Path) -> Choice | None:
    """None leaves it to each process's environment. What hooks collect is keyless until someone chooses."""
    return saved_choice(home) or (Choice() if (home / HOOKS_FOLDER).is_dir() else None)


def save_choice(home: Path, choice: Choice) -> None:
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    text = json.dumps(asdict(choice), indent=2) + "\n"
    replace_file(home / CHOICE_FILE, text.encode(), durable=True, private=True)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
