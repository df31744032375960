"""Who started Claude Code, by the entry point that it gives to its hooks and writes in its transcripts."""


def is_program(entry_point: str) -> bool:
    """`claude -p` is `sdk-cli`, and the agent SDKs are `sdk-py` and `sdk-ts`."""
    return entry_point.startswith("sdk-") or entry_point == "claude-code-github-action"
