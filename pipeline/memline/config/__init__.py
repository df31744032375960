"""Settings, the home folder, and the back end that was chosen for it."""

HOOKS_FOLDER = "claude-code"
"""In the home. It stands here because a hook has no time to import `home`."""
