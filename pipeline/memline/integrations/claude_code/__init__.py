"""The Claude Code hooks. They start on every prompt, so heavy imports wait until they are needed."""
