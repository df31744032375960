"""Whether the key and the models' names are good. Counting tokens is free, and sends nobody's text."""

from memline.backends.claude.connection import Connection
from memline.backends.claude.failures import translated, unreadable_response
from memline.config.settings import Settings


def check_access(settings: Settings) -> list[str]:
    """The models that answered. It raises as a real call would."""
    models = list(
        dict.fromkeys([settings.claude_model, settings.claude_judge_model or settings.claude_model])
    )
    connection = Connection(settings)
    for model in models:
        with translated(model):
            counted = connection.client().messages.count_tokens(
                model=model, messages=[{"role": "user", "content": "Hello."}]
            )
        if not isinstance(getattr(counted, "input_tokens", None), int):
            raise unreadable_response()
    return models
