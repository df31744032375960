"""The back end that a store's owner chose. Every process on the home obeys it, whatever its environment.

Hooks read it, so this module imports no framework.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from memline.config import HOOKS_FOLDER
from memline.config.files import replace_file
from memline.errors import ConfigError

CHOICE_FILE = "backend.json"
LOCAL, CLAUDE = "local", "claude"
DEFAULT_DAILY_LIMIT = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    """A kind of remote back end, and the variables in which a shell offers its address and account."""

    url_variable: str
    key_variable: str
    account_variables: tuple[str, ...] = ()
    """Besides the key, they say who pays and where the model runs."""
    payer_variables: tuple[str, ...] = ()
    """A choice needs one of them."""
    without_payer: str = ""
    """What to tell someone whose shell has none."""
    default_url: str = ""
    cloud_url: Callable[[str], str] | None = None
    """Only for a cloud: its address in a region. The SDK would take one from the environment."""
    any_model: bool = False
    """The owner names the server's model and its price."""

    def has_payer(self, shell: Mapping[str, str]) -> bool:
        return any(shell.get(name, "").strip() for name in self.payer_variables)


def _vertex_url(region: str) -> str:
    if region in ("us", "eu"):
        return f"https://aiplatform.{region}.rep.googleapis.com/v1"
    return f"https://{'' if region == 'global' else f'{region}-'}aiplatform.googleapis.com/v1"


TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
SERVICES = {
    CLAUDE: Service(
        default_url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        key_variable="ANTHROPIC_API_KEY",
        account_variables=(TOKEN_VARIABLE,),
        payer_variables=("ANTHROPIC_API_KEY", TOKEN_VARIABLE),
        without_payer="the claude back end needs an API key; set ANTHROPIC_API_KEY",
    ),
    "bedrock": Service(
        cloud_url="https://bedrock-runtime.{}.amazonaws.com".format,
        url_variable="ANTHROPIC_BEDROCK_BASE_URL",
        key_variable="AWS_BEARER_TOKEN_BEDROCK",
        account_variables=(
            *("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"),
            *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
        ),
        payer_variables=("AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_ACCESS_KEY_ID"),
        without_payer="name the AWS account: set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK or an access key",
    ),
    "vertex": Service(
        cloud_url=_vertex_url,
        url_variable="ANTHROPIC_VERTEX_BASE_URL",
        key_variable="MEMLINE_VERTEX_ACCESS_TOKEN",
        account_variables=("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
        payer_variables=("ANTHROPIC_VERTEX_PROJECT_ID",),
        without_payer="the vertex back end needs a project; set ANTHROPIC_VERTEX_PROJECT_ID",
    ),
    # Not OPENAI_API_KEY and OPENAI_BASE_URL, which many shells hold for other programs.
    "openai": Service(
        url_variable="MEMLINE_OPENAI_BASE_URL",
        key_variable="MEMLINE_OPENAI_API_KEY",
        any_model=True,
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    backend: str = LOCAL
    url: str = ""
    key: str = field(default="", repr=False)
    account: dict[str, str] = field(default_factory=dict, repr=False)
    """The values of the service's `account_variables`."""
    model: str = ""
    price: dict[str, float] | None = None
    """`model` and `price` are for a server that has no defaults for them."""
    daily_limit: float = DEFAULT_DAILY_LIMIT
    """US dollars."""
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """How the owner's shell reached the store and the network. They can hold passwords."""

    def __post_init__(self) -> None:
        if self.backend != LOCAL and self.backend not in SERVICES:
            raise ConfigError(f"the back end must be one of: {', '.join([LOCAL, *SERVICES])}")
        if not 0 <= self.daily_limit < math.inf:
            raise ConfigError("the daily limit must be a number of US dollars, 0 or more")
        if not all(isinstance(value, str) for value in (*self.variables.values(), *self.account.values())):
            raise ConfigError("each variable's value must be text")
        if not self.remote:
            return
        service = SERVICES[self.backend]
        for name, key in ((service.key_variable, self.key), (TOKEN_VARIABLE, self.token)):
            if not (key.isascii() and key.isprintable()):
                raise ConfigError(f"the key holds characters that no key has; copy it again ({name})")
        if not _is_web_address(self.url):
            example = service.default_url or "http://localhost:11434/v1"
            raise ConfigError(f"the address is not a URL; write it like {example} ({service.url_variable})")

    @property
    def remote(self) -> bool:
        return self.backend != LOCAL

    @property
    def token(self) -> str:
        return self.account.get(TOKEN_VARIABLE, "")

    def describe(self) -> str:
        if not self.remote:
            return "the local back end, which sends nothing"
        where = f"the {self.backend} back end{self.model and f' ({self.model})'} at {host_of(self.url)}"
        if self.price and not any(self.price.values()):
            return f"{where}, which is counted as free"
        return f"{where}, for up to ${self.daily_limit:g} a day"


def offered_choice(backend: str, shell: Mapping[str, str], url: str = "") -> Choice:
    """What a shell's variables say of a service. `url` goes before the shell's address."""
    service = SERVICES[backend]
    account = {name: value for name in service.account_variables if (value := shell.get(name, "").strip())}
    url = url or shell.get(service.url_variable, "").strip() or service.default_url
    if service.cloud_url and not url:
        url = service.cloud_url(region_of(backend, account))
    return Choice(backend=backend, url=url, key=shell.get(service.key_variable, "").strip(), account=account)


def region_of(backend: str, account: Mapping[str, str]) -> str:
    names = [name for name in SERVICES[backend].account_variables if name.endswith("REGION")]
    region = next((account[name] for name in names if name in account), "")
    if names and not re.fullmatch("[a-z0-9-]+", region):
        raise ConfigError(f"the {backend} back end needs a region; set {names[0]}")
    return region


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
