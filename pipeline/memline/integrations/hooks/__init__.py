"""The hooks that Claude Code and Codex call, and the resident process that does their work."""
